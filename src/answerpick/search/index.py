"""One state of the entries: a base segment, a small segment of later additions, and marks on removed rows.

An index never changes, so any number of threads may search it; an edit makes a new one. It answers exactly as a fresh
index of the same entries would.
"""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Flags, Floats, Ints, Keys, spans
from answerpick.errors import InputError
from answerpick.records import Filter
from answerpick.search import lexical
from answerpick.search.lexical import Postings
from answerpick.search.segment import Columns, Counts, Record, Segment, tags_of
from answerpick.text import terms

Found = list[tuple[Ints, Ints]]  # For each segment, where each term's postings start and how many there are.


class Index:
    """Entries and rows are numbered through both segments. `alive` is None while no row has been removed."""

    def __init__(self, segments: Sequence[Segment], alive: Flags | None = None, dead: Postings | None = None) -> None:
        self.segments = segments
        self.alive = alive
        self._dead = dead
        self.keys: Keys = self._column("keys")
        self.digests: Keys = self._column("digests")
        self.answer_keys: Keys = self._column("answer_keys")
        self.row_counts: Counts = self._column("row_counts")
        self.passage: Flags = self._column("passage")
        self.wording: Keys = self._column("wording")
        self.negated: Flags = self._column("negated")
        self.shapes: NDArray[np.uint16] = self._column("shapes")
        self.length: Counts = self._column("length")
        self.content: Counts = self._column("content")
        self.scales: Floats = self._column("scales")
        self.first_row = _starts(self.row_counts)
        self.rows = len(self.length) if alive is None else int(np.count_nonzero(alive))

    @property
    def drift(self) -> int:
        """How many rows have been added or removed since the base was built."""
        return 2 * len(self.length) - len(self.segments[0].columns.length) - self.rows

    def edited(self, removed: Sequence[str], added: Columns) -> "Index":
        """The index without the entries of these ids, and with `added`."""
        gone = np.isin(self.keys, np.array([terms.key(id) for id in removed], np.uint64)).nonzero()[0]
        index = self.without(spans(self.first_row[gone], self.row_counts[gone])) if len(gone) else self
        if not len(added.keys):
            return index
        if not index.rows:
            return Index([Segment.of(added)])
        base, *later = self.segments
        delta = Segment.of(later[0].columns.joined(added) if later else added, len(base.columns.length))
        alive = None if index.alive is None else np.concatenate([index.alive, np.ones(len(added.length), np.bool_)])
        return Index([base, delta], alive, index._dead)

    def without(self, rows: Ints) -> "Index":
        """The index as if these rows had never been in it."""
        alive = np.ones(len(self.length), np.bool_) if self.alive is None else self.alive.copy()
        alive[rows] = False
        dead = (~alive).nonzero()[0]
        return Index(self.segments, alive, Postings.of(self.text(dead), self.length[dead]))

    def record(self, place: int) -> Record:
        for segment in self.segments:
            if place < len(segment.columns.keys):
                break
            place -= len(segment.columns.keys)
        start = self._record_starts[segment is not self.segments[0]][place]
        encoded = segment.columns.records[start : start + segment.columns.record_sizes[place]]
        return Record(*json.loads(str(encoded.data, "utf-8")))

    def text(self, rows: Ints) -> terms.Terms:
        """The rows' terms end to end, each row closed by a zero."""
        return self._take("text", spans(self._text_starts[rows], self.length[rows] + 1))

    def vectors(self, rows: Ints) -> NDArray[np.int8]:
        return self._take("vectors", rows)

    def find(self, wanted: terms.Terms) -> tuple[Found, Ints]:
        """Where the terms' postings are, and how many live rows have each term."""
        found = [segment.postings.find(wanted) for segment in self.segments]
        frequencies = sum((sizes for _, sizes in found[1:]), found[0][1])
        return found, frequencies if self._dead is None else frequencies - self._dead.find(wanted)[1]

    def bm25(self, found: Found, used: Ints, weights: Floats) -> Floats:
        """Every row's score, removed ones too, from the terms at places `used`."""
        scores = np.zeros(len(self.length), np.float32)
        for segment, (starts, sizes) in zip(self.segments, found, strict=True):
            at = spans(starts[used], sizes[used])
            rows = segment.postings.rows.take(at).astype(np.intp)
            gains = lexical.saturate(segment.postings.counts.take(at), self.damping.take(rows))
            np.add.at(scores, rows, gains * weights[used].repeat(sizes[used]))
        return scores

    def places(self, ids: Iterable[str]) -> tuple[dict[str, int], list[str]]:
        """Where the entries with these ids are, and the ids that no entry has."""
        live = self.live_entries.nonzero()[0]
        place_of = dict(zip(self.keys[live].tolist(), live.tolist(), strict=True))
        found = {id: place_of.get(terms.key(id), -1) for id in dict.fromkeys(ids)}
        return {id: place for id, place in found.items() if place >= 0}, [id for id in found if found[id] < 0]

    def allowed(self, where: Filter | None) -> Flags | None:
        """The live rows of the entries that have all this metadata; None for every row."""
        if not where:
            return self.alive
        tags = np.array(tags_of(where), np.uint64).reshape(-1, 2)
        chosen = self.live_entries.copy()
        for key, value in tags:
            if self.rows and not (self._tagged(key) & self.live_entries).any():
                require_keys(
                    where, {name for place in self._one_entry_per_tag() for name in self.record(place).metadata}
                )
            chosen &= self._tagged(value)
        rows = chosen.repeat(self.row_counts)
        return rows if self.alive is None else rows & self.alive

    @cached_property
    def owner(self) -> NDArray[np.int32]:
        """Each row's entry."""
        return np.arange(len(self.keys), dtype=np.int32).repeat(self.row_counts)

    @cached_property
    def live_entries(self) -> Flags:
        if self.alive is None:
            return np.ones(len(self.keys), np.bool_)
        return np.logical_or.reduceat(self.alive, self.first_row)

    @cached_property
    def damping(self) -> Floats:
        """BM25's allowance for each row's length. Phrasings and passages each have their own average."""
        passages = self.passage if self.alive is None else self.passage & self.alive
        phrasings = ~self.passage if self.alive is None else ~self.passage & self.alive
        means = [
            max(int((self.length * kind).sum()), 1) / max(int(np.count_nonzero(kind)), 1)
            for kind in (phrasings, passages)
        ]
        inverse = np.reciprocal(np.array(means, np.float32))
        return lexical.damping(self.length.astype(np.float32) * inverse.take(self.passage))

    @cached_property
    def _text_starts(self) -> Ints:
        return _starts(self.length + 1)

    @cached_property
    def _record_starts(self) -> list[Ints]:
        return [_starts(segment.columns.record_sizes) for segment in self.segments]

    @cached_property
    def _tags(self) -> tuple[Keys, Ints]:
        return self._column("tags"), np.arange(len(self.keys)).repeat(self._column("tag_counts"))

    def _tagged(self, tag: np.uint64) -> Flags:
        tags, owners = self._tags
        result = np.zeros(len(self.keys), np.bool_)
        result[owners[tags == tag]] = True
        return result

    def _one_entry_per_tag(self) -> Ints:
        keys, owners = self._tags[0][::2], self._tags[1][::2]
        live = self.live_entries[owners]
        result: Ints = owners[live][np.unique(keys[live], return_index=True)[1]]
        return result

    def _column(self, name: str) -> Any:
        parts = [getattr(segment.columns, name) for segment in self.segments]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _take(self, name: str, places: Ints) -> NDArray[Any]:
        """Read from a column that is too large to concatenate."""
        base, *later = (getattr(segment.columns, name) for segment in self.segments)
        result: NDArray[Any] = base.take(places, axis=0, mode="clip")
        for delta in later:
            added = places >= len(base)
            result[added] = delta[places[added] - len(base)]
        return result


def require_keys(where: Filter, known: set[str]) -> None:
    """A misspelt key would otherwise look like a question with no answer."""
    for key in where:
        if key not in known:
            raise InputError(
                f"No entry has the metadata key {key!r}. The keys are: {', '.join(sorted(known)) or 'none'}."
            )


def _starts(sizes: Counts) -> Ints:
    result: Ints = sizes.cumsum(dtype=np.intp) - sizes
    return result
