"""Gives the index and models of a store's latest change, or of the last one known while the store is away."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from answerpick.errors import StoreError
from answerpick.knowledge.asking import Answerer
from answerpick.knowledge.encoding import vectors_for
from answerpick.knowledge.indexing import Indexer
from answerpick.knowledge.model import Model
from answerpick.knowledge.shelf import Shelf
from answerpick.matching.decision import Policy
from answerpick.progress import Progress
from answerpick.records import Entry
from answerpick.runtime.encoder import Encoder
from answerpick.runtime.models import load_encoder
from answerpick.search.rows import Row, encode, stack
from answerpick.search.segment import Columns
from answerpick.search.vectors import Bytes
from answerpick.store import Change, Store
from answerpick.store.database import Unavailable

_log = logging.getLogger("answerpick")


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
        self._indexer: Indexer | None = None
        self._snapshot: Snapshot | None = None
        self._version: object = None
        self._away = False

    def current(self) -> Snapshot:
        with self._lock:
            if self._snapshot is None:
                self._snapshot = self._catch_up(None)
                return self._snapshot
            try:
                version = self._store.database.version()
                if version != self._version or (self._indexer and self._indexer.has_news):
                    self._snapshot, self._version = self._catch_up(self._snapshot), version
                self._away = False
            except Unavailable as error:
                if not self._away:
                    _log.warning(
                        "%s Until it is back, answers are as of change %d.", error, self._snapshot.change.number
                    )
                self._away = True
            return self._snapshot

    def columns(self, entries: Sequence[Entry], encoder: Encoder | None) -> Columns:
        return Columns.of(entries, encoder, self.vectors_of)

    def vectors_of(self, encoder: Encoder, rows: list[Row]) -> Bytes:
        if not self._away:
            with suppress(Unavailable):
                return vectors_for(self._store, encoder, rows, self._progress)
        return stack(encode(rows, encoder))

    def settle(self) -> None:
        """Wait for any work on the cache."""
        with self._lock:
            if self._indexer:
                self._indexer.settle()

    def erase_cache(self) -> None:
        """Delete every index of this knowledge base that this machine has cached."""
        self.settle()
        Shelf(self._store, "").erase()

    def _catch_up(self, known: Snapshot | None) -> Snapshot:
        while True:
            settings = self._store.head().settings
            if self._indexer is None or self._indexer.fingerprint != settings.fingerprint:
                self._indexer = Indexer(
                    self._store, load_encoder(settings.encoder), settings.fingerprint, self._progress
                )
            if not (latest := self._indexer.latest()):
                continue
            (head, index), encoder = latest, self._indexer.encoder
            try:
                model = known.answerer.model if known and known.change == head else self._model(head, encoder, known)
            except StoreError:
                if self._store.head() == head:
                    raise
                continue  # The model has just been erased.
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
