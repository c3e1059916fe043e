"""Means with 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over `count` questions, and its 95% interval."""

    value: float
    low: float
    high: float
    count: int

    def __str__(self) -> str:
        return f"{self.value * 100:.1f} ({self.low * 100:.1f}-{self.high * 100:.1f})"


def estimate(values: Sequence[float]) -> Estimate | None:
    """The mean of values from 0 to 1; None if there are none.

    Yes-or-no values get Wilson's interval, which stays honest with few questions and near 0 or 1. Others get the normal
    interval.
    """
    if not values:
        return None
    mean, count = fmean(values), len(values)
    if count < 2 or all(value in (0, 1) for value in values):
        shrink = 1 + _Z**2 / count
        centre = (mean + _Z**2 / (2 * count)) / shrink
        half = _Z * math.sqrt(mean * (1 - mean) / count + (_Z / (2 * count)) ** 2) / shrink
    else:
        centre, half = mean, _Z * stdev(values) / math.sqrt(count)
    return Estimate(mean, max(centre - half, 0.0), min(centre + half, 1.0), count)
