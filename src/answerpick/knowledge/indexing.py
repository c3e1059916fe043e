"""Keeps one encoder's index in step with a store's log, whoever wrote to it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from answerpick.errors import StoreError
from answerpick.knowledge.encoding import vectors_for
from answerpick.knowledge.shelf import Shelf, State
from answerpick.progress import Progress, silent
from answerpick.runtime.encoder import Encoder
from answerpick.search.index import Index
from answerpick.search.segment import Columns
from answerpick.store import Change, Store, Stored

# Edits are saved to the cache at this many rows, so that a new process has few to repeat, and are merged into the base
# at this share of it.
_MOST_DRIFT, _MOST_DRIFT_SHARE = 300, 0.01
_ENTRIES_AT_ONCE = 5_000


class Indexer:
    """`fingerprint` is the one that the store's settings give for `encoder`. One thread at a time may use it."""

    def __init__(self, store: Store, encoder: Encoder | None, fingerprint: str, progress: Progress) -> None:
        self.encoder, self.fingerprint = encoder, fingerprint
        self._store, self._progress = store, progress
        self._shelf = Shelf(store, encoder.fingerprint if encoder else "")
        self._state: State | None = None
        self._tidying: threading.Thread | None = None
        self._tidied: State | None = None

    @property
    def has_news(self) -> bool:
        """Whether `latest` has a tidier index of the same entries to give."""
        return self._tidied is not None

    def latest(self) -> tuple[Change, Index] | None:
        """The latest change and its index. None if the store has meanwhile changed too much: ask again."""
        busy = self._tidying is not None and self._tidying.is_alive()
        if tidied := self._tidied:
            self._state, self._tidied = tidied, None
        start = self._state or self._shelf.newest()
        if not (found := (start and self._advanced(start)) or self._rebuilt(start)):
            return None
        head, self._state = found
        index = self._state.index
        if not busy and index.drift > min(self._state.saved_drift + _MOST_DRIFT, _limit(index)):
            self._tidying = threading.Thread(target=self._tidy, args=(self._state,), name="answerpick-index")
            self._tidying.start()
        return head, index

    def settle(self) -> None:
        """Wait for any work on the cache."""
        if self._tidying:
            self._tidying.join()

    def _advanced(self, start: State, *, however_far: bool = False) -> tuple[Change, State] | None:
        """Apply the edits since `start`, unless they are many or cannot be known."""
        # Only reading happens in the transaction, since it holds writers back.
        with self._store.reading():
            head, touched = self._store.head(), self._store.touched_since(start.number, start.token)
            if touched is None or head.settings.fingerprint != self.fingerprint:
                return None
            if len(touched) > _limit(start.index) and not however_far:
                return None
            stored = list(self._store.get(touched).values())
        index = start.index.edited(touched, self._columns(stored)) if touched else start.index
        folder = start.folder if index.segments[0] is start.index.segments[0] else None
        return head, replace(start, number=head.number, token=head.token, index=index, folder=folder)

    def _rebuilt(self, start: State | None) -> tuple[Change, State] | None:
        """Make a new base, reading from the store only the entries that `start` lacks."""
        with self._shelf.locked():
            saved = self._shelf.newest()
            if saved and (found := self._advanced(saved)):
                return found
            start = start or saved
            with self._store.reading():
                head = self._store.head()
                touched = self._store.touched_since(start.number, start.token) if start else None
            if head.settings.fingerprint != self.fingerprint:
                return None
            parts = partial(self._merged, start.index, touched) if start and touched is not None else self._everything
            # Writers go on while the entries are read, so whatever they touched is read again.
            found = self._advanced(self._shelf.built(head.number, head.token, parts), however_far=True)
            if found:
                self._shelf.save(found[1])
            return found

    def _tidy(self, state: State) -> None:
        """Runs beside the questions, which `state` goes on answering. If it fails, the next edit tries again."""
        with suppress(StoreError), self._shelf.locked():
            if not self._is_in_the_past(state):  # It may hold what has been erased.
                return
            saved = self._shelf.newest()
            is_new = saved and (saved.folder != state.folder or saved.saved_drift > state.saved_drift)
            if saved and is_new and self._is_in_the_past(saved):  # Another process has done the work.
                self._tidied = saved
                return
            if state.index.drift > _limit(state.index):
                state = self._shelf.built(state.number, state.token, partial(state.index.remaining, []))
            self._shelf.save(state)
            self._tidied = replace(state, saved_drift=state.index.drift)

    def _is_in_the_past(self, state: State) -> bool:
        same_encoder = self._store.head().settings.fingerprint == self.fingerprint
        return same_encoder and self._store.touched_since(state.number, state.token) is not None

    def _everything(self) -> Iterator[Columns]:
        done, total = 0, self._store.count()
        for page in self._store.pages(_ENTRIES_AT_ONCE):
            self._progress("Indexing", min(done, total), total)
            yield self._columns(page)
            done += len(page)
        self._progress("Indexing", total, total)

    def _merged(self, index: Index, touched: Sequence[str]) -> Iterator[Columns]:
        yield from index.remaining(touched)
        for start in range(0, len(touched), _ENTRIES_AT_ONCE):
            self._progress("Indexing", start, len(touched))
            yield self._columns(list(self._store.get(touched[start : start + _ENTRIES_AT_ONCE]).values()))
        self._progress("Indexing", len(touched), len(touched))

    def _columns(self, stored: Sequence[Stored]) -> Columns:
        vectors_of = partial(vectors_for, self._store, progress=silent)
        return Columns.of([each.entry for each in stored], self.encoder, vectors_of)


def _limit(index: Index) -> float:
    return max(_MOST_DRIFT, index.rows * _MOST_DRIFT_SHARE)
