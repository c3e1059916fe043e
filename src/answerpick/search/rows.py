"""An entry's searchable rows: each phrasing, then each passage of its answer."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from answerpick.records import Entry
from answerpick.runtime.encoder import Encoder
from answerpick.search.vectors import Bytes, quantise
from answerpick.text.passages import passages

_BYTES_PER_TOKEN = 4
_TOKENS_WITHOUT_ENCODER = 256


class Row(NamedTuple):
    """A passage is encoded after its `heading`, since an answer such as "Only with the add-on" says little alone."""

    text: str
    passage: bool
    heading: str = ""

    def encoded_text(self) -> str:
        return f"{self.heading} {self.text}" if self.heading else self.text

    def digest(self) -> bytes:
        """The key of this row's vector. An encoder may read a text differently as a question and as a passage."""
        return hashlib.blake2b(self.encoded_text().encode(), digest_size=16, person=bytes([self.passage])).digest()


def rows_of(entry: Entry, encoder: Encoder | None) -> list[Row]:
    limit = _BYTES_PER_TOKEN * (encoder.max_tokens if encoder else _TOKENS_WITHOUT_ENCODER)
    rows = [Row(part, False) for question in entry.questions for part in passages(question, limit)]
    heading = passages(rows[0].text, limit // 3)[0] if rows and entry.answer else ""
    return rows + [Row(part, True, heading) for part in passages(entry.answer, limit - len(heading.encode()))]


def encode(rows: Sequence[Row], encoder: Encoder) -> list[Bytes]:
    """Each row's quantised vector."""
    vectors: dict[Row, Bytes] = {}
    for passage, method in ((False, encoder.questions), (True, encoder.passages)):
        if side := [row for row in dict.fromkeys(rows) if row.passage == passage]:
            vectors.update(zip(side, quantise(method([row.encoded_text() for row in side])), strict=True))
    return [vectors[row] for row in rows]


def stack(vectors: Sequence[Bytes | bytes]) -> Bytes:
    """(rows, width), from vectors as arrays or as stored."""
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), len(vectors[0]) if vectors else 0)  # type: ignore[arg-type]
