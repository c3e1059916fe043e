"""Whether confidence means what it says, and what a threshold on it costs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_BINS = 10


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    questions: int


def reliability(confidence: Sequence[float], right: Sequence[bool]) -> list[Bin]:
    """The mean confidence and accuracy in each tenth of the range that has any questions."""
    place = np.minimum(np.multiply(confidence, _BINS).astype(np.intp), _BINS - 1)
    sums = zip(np.bincount(place, confidence), np.bincount(place, right), np.bincount(place).tolist(), strict=True)
    return [Bin(float(stated / count), float(found / count), count) for stated, found, count in sums if count]


def calibration_error(confidence: Sequence[float], right: Sequence[bool]) -> float:
    """The expected calibration error: how far confidence is from accuracy, averaged over the bins by size."""
    return sum(abs(b.confidence - b.accuracy) * b.questions for b in reliability(confidence, right)) / len(right)


def error_against_coverage(confidence: Sequence[float], right: Sequence[bool]) -> list[tuple[float, float, float]]:
    """For each threshold, from the highest: the share answered, the share of those wrong, and the threshold."""
    negated, place, counts = np.unique(np.negative(confidence), return_inverse=True, return_counts=True)
    answered, wrong = counts.cumsum(), np.bincount(place, np.logical_not(right)).cumsum()
    return list(zip((answered / len(right)).tolist(), (wrong / answered).tolist(), (-negated).tolist(), strict=True))
