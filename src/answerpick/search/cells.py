"""The signs of a segment's vectors. In a large one they lie in cells of similar rows, and only near cells are read."""

from dataclasses import dataclass
from functools import cached_property

from answerpick.candidates import Keys
from answerpick.search import vectors as quantised
from answerpick.search.vectors import Bytes, Signs, SignScanner

LARGE = 150_000
"""Below this many rows, reading every sign costs less than encoding the question."""


@dataclass(frozen=True)
class Cells:
    """With no centres there is one cell, in the order of the rows."""

    signs: Signs

    @classmethod
    def whole(cls, vectors: Bytes) -> "Cells":
        return cls(quantised.signs(vectors))

    @classmethod
    def of(cls, vectors: Bytes, keys: Keys) -> "Cells":
        return cls.whole(vectors)

    @cached_property
    def scanner(self) -> SignScanner:
        return SignScanner(self.signs)
