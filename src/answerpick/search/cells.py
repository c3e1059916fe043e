"""The signs of a segment's vectors. In a large one they lie in cells of similar rows, and only near cells are read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Flags, Floats, Ints, Keys, runs
from answerpick.search import vectors as quantised
from answerpick.search.vectors import Bytes, Signs

LARGE = 150_000
"""Below this many rows, reading every sign costs no more than encoding the question."""
# Cells are read in rounds, each as large as all before it, until one adds few rows to the leaders.
_FIRST_ROUND, _LAST_ROUND, _LEADERS, _FEW_NEW_LEADERS = 6_000, 150_000, 300, 15
# Signs misjudge distances, so every row within a margin of the sure ones is kept. It grows as the width's root.
_SURE, _MARGIN, _FEWEST_KEPT, _MOST_KEPT = 24, 1.7, 400, 6_000
# k-means: cells for the root of the number of rows, rows sampled for each, and passes over the sample.
_CELLS_A_ROOT, _SAMPLE_A_CELL, _PASSES, _ROWS_AT_ONCE = 1.4, 50, 8, 256
# A dimension of the question is left out where it is under this share of their mean size.
_FAINT = 0.75


@dataclass(frozen=True)
class Cells:
    centres: Bytes  # (cells, width); none where there is one cell, in the order of the rows
    starts: Ints  # (cells + 1,)
    rows: NDArray[np.int32]  # cell by cell, numbered within the segment
    signs: Signs  # in that order

    @classmethod
    def whole(cls, vectors: Bytes) -> "Cells":
        count = len(vectors)
        return cls(vectors[:0], np.array([0, count]), np.arange(count, dtype=np.int32), quantised.signs(vectors))

    @classmethod
    def of(cls, vectors: Bytes, keys: Keys) -> "Cells":
        """By spherical k-means, on a sample that the rows' `keys` choose, so that their order does not matter."""
        if len(vectors) < LARGE or not vectors.shape[1]:
            return cls.whole(vectors)
        count = round(_CELLS_A_ROOT * len(vectors) ** 0.5)
        sample = vectors[keys.argsort(kind="stable")[: count * _SAMPLE_A_CELL]]
        centres = sample[:: max(len(sample) // count, 1)]
        for _ in range(_PASSES):
            _, starts, rows = _grouped(sample, centres)
            centres = quantised.quantise(np.array([sample[some].sum(axis=0) for some in np.split(rows, starts[1:-1])]))
        centres, starts, rows = _grouped(vectors, centres)
        signs = np.concatenate([quantised.signs(vectors[some]) for some in np.split(rows, starts[1:-1])])
        return cls(centres, starts, rows.astype(np.int32), signs)

    def distances(self, vector: Bytes) -> Floats:
        """How many of each row's signs differ from the vector's, which grows with the angle between them."""
        cells = range(len(self._bounds) - 1)
        distances: Floats = self._scan(quantised.signs(vector[None]), cells)[0].astype(np.float32)
        if len(self.centres):
            distances[self.rows] = distances.copy()
        return distances

    def nearest(self, vector: Bytes, allowed: Flags | None) -> tuple[Ints, int]:
        """Some `allowed` rows, among which the nearest to the vector very probably are, and how many were compared."""
        order = np.zeros(1, np.intp)
        if len(self.centres):
            order = (quantised.dots(self.centres, vector) * -self._centre_scales).argsort()
        ends, bounds = self._sizes.take(order).cumsum(), self._bounds
        # Two scans whose signs disagree in the faint dimensions add up to one that leaves those out.
        size = np.abs(vector)
        signs = quantised.signs(np.array([vector, np.where(size > _FAINT * size.sum() / len(size), vector, -vector)]))

        rows, distances, done = self.rows[:0], np.zeros(0, np.int32), 0
        while done < len(order) and len(rows) < max(_LAST_ROUND, len(self.rows) / 10):
            cells = order[done : ends.searchsorted(2 * ends[done - 1] if done else _FIRST_ROUND) + 1].tolist()
            done, before = done + len(cells), len(rows)
            held = np.concatenate([self.rows[bounds[cell] : bounds[cell + 1]] for cell in cells])
            measured = np.add(*self._scan(signs, cells))
            if allowed is not None and not (passing := allowed.take(held)).all():
                held, measured = held.compress(passing), measured.compress(passing)
            rows, distances = np.concatenate([rows, held]), np.concatenate([distances, measured])
            # Under a filter, rounds go on until enough rows have passed it, however far off those are.
            if before >= _FIRST_ROUND / 2:
                last_leader = np.partition(distances, _LEADERS)[_LEADERS]
                if np.count_nonzero(measured <= last_leader) <= _FEW_NEW_LEADERS:
                    break
        return rows[_close(distances, _MARGIN * len(vector) ** 0.5)].astype(np.intp), len(rows)

    def _scan(self, signs: Signs, cells: Iterable[int]) -> NDArray[np.int32]:
        """(signs, the cells' rows) Hamming distances."""
        packed, bounds, parts = self._packed, self._bounds, []
        for cell in cells:
            if packed[cell] is None:
                packed[cell] = numkong.hammings_pack(self.signs[bounds[cell] : bounds[cell + 1]], dtype="uint1")
            parts.append(np.asarray(numkong.hammings_packed(signs, packed[cell])))
        return (parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)).view(np.int32)

    @cached_property
    def _bounds(self) -> list[int]:
        bounds: list[int] = self.starts.tolist()
        return bounds

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def _packed(self) -> list[Any]:
        """Each cell's signs as numkong reads them fastest: a private copy, so made only when first needed."""
        return [None] * (len(self.starts) - 1)

    @cached_property
    def _centre_scales(self) -> Floats:
        return quantised.scales(self.centres)


def _grouped(vectors: Bytes, centres: Bytes) -> tuple[Bytes, Ints, Ints]:
    """The centres that are nearest to some vector, where each one's vectors start, and their places."""
    packed, scales = numkong.dots_pack(centres, dtype="int8"), quantised.scales(centres)
    blocks = (vectors[start : start + _ROWS_AT_ONCE] for start in range(0, len(vectors), _ROWS_AT_ONCE))
    dots = (np.asarray(numkong.dots_packed(block, packed)).astype(np.float32) for block in blocks)
    nearest = np.concatenate([(each * scales).argmax(axis=1) for each in dots])
    places = nearest.argsort(kind="stable")
    starts = runs(nearest[places])
    return centres[nearest[places[starts[:-1]]]], starts, places


def _close(distances: NDArray[np.int32], margin: float) -> Ints:
    """Where the distances are that may belong to the nearest rows."""
    if len(distances) <= _FEWEST_KEPT:
        return np.arange(len(distances))
    lowest = np.sort(np.partition(distances, _FEWEST_KEPT)[:_FEWEST_KEPT])
    places: Ints = (distances <= max(lowest[-1], lowest[_SURE] + int(margin))).nonzero()[0]
    return places if len(places) <= _MOST_KEPT else places[distances[places].argpartition(_MOST_KEPT)[:_MOST_KEPT]]
