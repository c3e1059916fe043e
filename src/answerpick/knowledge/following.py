"""Keeps an index in step with a store's log, whoever wrote to it, and keeps large indexes in the cache."""

import logging
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from answerpick import cache
from answerpick.errors import StoreError
from answerpick.knowledge.asking import Answerer
from answerpick.knowledge.encoding import vectors_for
from answerpick.knowledge.model import Model
from answerpick.matching.decision import Policy
from answerpick.progress import Progress
from answerpick.records import Entry
from answerpick.runtime.encoder import Encoder
from answerpick.runtime.models import load_encoder
from answerpick.search.index import Index
from answerpick.search.rows import Row
from answerpick.search.segment import Columns, Segment
from answerpick.search.vectors import Bytes
from answerpick.store import Change, Store

_log = logging.getLogger("answerpick")
# Raise this when the index's arrays, or the way text becomes terms, changes.
_LAYOUT = 4
# A smaller index is built as quickly as it is loaded.
_FEWEST_ROWS_TO_CACHE = 300
_MOST_DRIFT, _MOST_DRIFT_SHARE = 300, 0.01


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Everything needed to answer, as of one change."""

    change: Change
    answerer: Answerer


class Follower:
    def __init__(self, store: Store, progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._version: object = None

    def current(self) -> Snapshot:
        """The snapshot of the store's latest change."""
        with self._lock:
            version = self._store.database.version()
            if self._snapshot is None or version != self._version:
                self._snapshot = self._catch_up(self._snapshot)
                self._version = version
            return self._snapshot

    def columns(self, entries: Sequence[Entry], encoder: Encoder | None) -> Columns:
        return Columns.of(entries, encoder, self.vectors_of)

    def vectors_of(self, encoder: Encoder, rows: list[Row]) -> Bytes:
        return vectors_for(self._store, encoder, rows, self._progress)

    def erase_cache(self) -> None:
        """Delete every cached index of this knowledge base, including those made where its file used to be."""
        for folder in cache.folder("indexes").glob(f"{cache.key(self._store.name)}-*"):
            shutil.rmtree(folder, ignore_errors=True)

    def _catch_up(self, known: Snapshot | None) -> Snapshot:
        while True:
            head = self._store.head()
            if known and known.change == head:
                return known
            same_encoder = known and known.change.settings.fingerprint == head.settings.fingerprint
            encoder = known.answerer.encoder if known and same_encoder else load_encoder(head.settings.encoder)
            index: Index | None
            if known and same_encoder:
                number, token, index = known.change.number, known.change.token, known.answerer.index
            else:
                number, token, index = self._cached(encoder)
            # Only reading happens in the transaction, since it holds writers back.
            with self._store.reading():
                if self._store.head() != head:
                    continue
                model = self._model(head, encoder, known)
                touched = self._store.touched_since(number, token) if index else None
                if index and touched is not None and index.drift + len(touched) <= _drift_limit(index):
                    stored = list(self._store.get(touched).values())
                else:
                    stored, index = self._store.entries(), None
            columns = self.columns([each.entry for each in stored], encoder)
            if index is None:
                index = Index([self._cache(Segment.of(columns), head, encoder)])
            elif touched:
                index = index.edited(touched, columns)
            promise = head.settings.promise
            return Snapshot(head, Answerer(index, encoder, model, Policy(promise.threshold) if promise else Policy()))

    def _model(self, head: Change, encoder: Encoder | None, known: Snapshot | None) -> Model | None:
        settings = head.settings
        if encoder and encoder.fingerprint != settings.fingerprint:
            _log.warning("The files of %s have changed. Import any file again to store its vectors.", settings.encoder)
            return None
        if known and known.change.settings.model == settings.model:
            return known.answerer.model
        return Model.from_bytes(self._store.model(settings.model), self.vectors_of) if settings.model else None

    def _cached(self, encoder: Encoder | None) -> tuple[int, str, Index | None]:
        folder = self._folder()
        for saved in folder.glob(f"{_kind(encoder)}-*") if folder else ():
            try:
                _, number, token = saved.name.split("-")
                return int(number), token, Index([Segment.load(saved)])
            except (OSError, EOFError, ValueError):
                shutil.rmtree(saved, ignore_errors=True)
        return 0, "", None

    def _cache(self, segment: Segment, head: Change, encoder: Encoder | None) -> Segment:
        """Save a base segment in place of older ones. The cache only saves time, so failing to write it is no error."""
        folder, path = self._folder(), self._store.database.path
        if folder is None or path is None:
            return segment
        target = folder / f"{_kind(encoder)}-{head.number}-{head.token}"
        for older in folder.glob("*-*"):
            if older != target:
                shutil.rmtree(older, ignore_errors=True)
        if len(segment.columns.length) >= _FEWEST_ROWS_TO_CACHE:
            with suppress(OSError, EOFError, ValueError, StoreError):
                cache.claim(folder, path)
                with cache.building(target) as scratch:
                    segment.save(scratch)
                return Segment.load(target)
        return segment

    def _folder(self) -> Path | None:
        path = self._store.database.path
        return path and cache.folder("indexes", f"{cache.key(self._store.name)}-{cache.key(path)}")


def _kind(encoder: Encoder | None) -> str:
    return cache.key(_LAYOUT, encoder and encoder.fingerprint)


def _drift_limit(index: Index) -> float:
    return max(_MOST_DRIFT, index.rows * _MOST_DRIFT_SHARE)
