"""Compares two systems on the same questions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_SHUFFLES = 10_000


@dataclass(frozen=True, slots=True)
class Difference:
    """Two systems' means, and the two-sided probability of so large a gap if they were equally good."""

    first: float
    second: float
    p_value: float


def paired_test(first: Sequence[float], second: Sequence[float]) -> Difference:
    """Fisher's randomisation test, seeded: each question's two scores are swapped or not at random."""
    gaps = np.subtract(first, second, dtype=np.float64)
    # Gaps of one size are swapped together, as a binomial count, so the cost does not grow with the questions.
    sizes, counts = np.unique(np.abs(gaps).round(6), return_counts=True)
    swapped = np.random.default_rng(0).binomial(counts, 0.5, (_SHUFFLES, len(counts)))
    extreme = np.abs((counts - 2 * swapped) @ sizes) >= abs(gaps.round(6).sum()) - 1e-9
    return Difference(float(np.mean(first)), float(np.mean(second)), (int(extreme.sum()) + 1) / (_SHUFFLES + 1))
