"""A set of entries as flat arrays, which can be joined to another set, saved and memory-mapped."""

import json
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Flags, Floats, Keys
from answerpick.records import Entry
from answerpick.runtime.encoder import Encoder
from answerpick.search import vectors as quantised
from answerpick.search.lexical import Postings
from answerpick.search.rows import Row, rows_of
from answerpick.text import terms
from answerpick.text.shapes import shape

Counts = NDArray[np.int32]


class Record(NamedTuple):
    """What a hit shows of an entry."""

    id: str
    answer: str
    metadata: dict[str, str]
    rows: list[str]  # each row's text; empty where that is the whole answer

    @staticmethod
    def encode(entry: Entry, rows: Sequence[Row]) -> bytes:
        texts = ["" if row.text == entry.answer else row.text for row in rows]
        return json.dumps([entry.id, entry.answer, entry.metadata, texts], ensure_ascii=False).encode()


@dataclass(frozen=True, slots=True)
class Columns:
    """Arrays that hold sizes and never offsets, so that joining two sets is concatenating each."""

    # One value an entry.
    keys: Keys
    digests: Keys
    answer_keys: Keys
    row_counts: Counts
    tag_counts: Counts
    record_sizes: Counts
    # One value a row.
    passage: Flags
    wording: Keys
    negated: Flags
    shapes: NDArray[np.uint16]
    length: Counts
    content: Counts
    scales: Floats
    vectors: quantised.Bytes
    # End to end.
    tags: Keys
    text: terms.Terms
    records: NDArray[np.uint8]

    @classmethod
    def of(
        cls,
        entries: Sequence[Entry],
        encoder: Encoder | None,
        vectors_of: Callable[[Encoder, list[Row]], quantised.Bytes],
    ) -> "Columns":
        grouped = [rows_of(entry, encoder) for entry in entries]
        rows = [row for group in grouped for row in group]
        text, length, wording, negated = array("I"), [], [], []
        for row in rows:
            normalised = terms.normalise(row.text)
            sequence = terms.terms(normalised)
            text.extend(sequence)
            text.append(0)
            length.append(len(sequence))
            wording.append(terms.wording(normalised))
            negated.append(not terms.NEGATION_TERMS.isdisjoint(sequence))
        flat, lengths = np.array(text, np.uint32), np.array(length, np.int32)
        function_words = np.add.reduceat(flat & 1, (lengths + 1).cumsum() - lengths - 1, dtype=np.int32)
        vectors = vectors_of(encoder, rows) if encoder and rows else np.zeros((len(rows), 0), np.int8)
        tags = [tags_of(entry.metadata) for entry in entries]
        records = [Record.encode(entry, group) for entry, group in zip(entries, grouped, strict=True)]
        return cls(
            keys=np.array([terms.key(entry.id) for entry in entries], np.uint64),
            digests=np.array(
                [terms.key(json.dumps([e.id, sorted(e.questions), e.answer])) for e in entries], np.uint64
            ),
            answer_keys=np.array([terms.key(e.answer.strip() or f"\0{e.id}") for e in entries], np.uint64),
            row_counts=np.array([len(group) for group in grouped], np.int32),
            tag_counts=np.array([len(group) for group in tags], np.int32),
            record_sizes=np.array([len(record) for record in records], np.int32),
            passage=np.array([row.passage for row in rows], np.bool_),
            wording=np.array(wording, np.uint64),
            negated=np.array(negated, np.bool_),
            shapes=np.array([shape(row.text) for row in rows], np.uint16),
            length=lengths,
            content=lengths - function_words,
            scales=quantised.scales(vectors),
            vectors=vectors,
            tags=np.array([tag for group in tags for tag in group], np.uint64),
            text=flat,
            records=np.frombuffer(b"".join(records), np.uint8),
        )

    def joined(self, other: "Columns") -> "Columns":
        return Columns(**{name: np.concatenate([mine, getattr(other, name)]) for name, mine in _arrays(self).items()})


@dataclass(frozen=True)
class Segment:
    """Columns, and what makes them quick to search."""

    columns: Columns
    postings: Postings
    signs: quantised.Signs

    @classmethod
    def of(cls, columns: Columns, first_row: int = 0) -> "Segment":
        return cls(columns, Postings.of(columns.text, columns.length, first_row), quantised.signs(columns.vectors))

    @cached_property
    def scanner(self) -> quantised.SignScanner:
        return quantised.SignScanner(self.signs)

    def save(self, folder: Path) -> None:
        for name, values in {**_arrays(self.columns), **_arrays(self.postings), "signs": self.signs}.items():
            np.save(folder / f"{name}.npy", values)

    @classmethod
    def load(cls, folder: Path) -> "Segment":
        """Raises OSError, EOFError or ValueError if a file is missing or cut short."""

        def mapped(name: str) -> Any:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        return cls(
            Columns(*(mapped(field.name) for field in fields(Columns))),
            Postings(*(mapped(field.name) for field in fields(Postings))),
            mapped("signs"),
        )


def tags_of(metadata: Mapping[str, str]) -> list[int]:
    """For each item, a hash of its key, then a hash of its key and value."""
    return [terms.key(json.dumps(item[:size])) for item in metadata.items() for size in (1, 2)]


def _arrays(record: Columns | Postings) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}
