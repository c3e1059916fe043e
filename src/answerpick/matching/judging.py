"""Whether a new model has earned its place, and what error rate it can promise."""

import math

import numpy as np

from answerpick.candidates import Flags, Floats
from answerpick.matching.learning import Outcomes, gain

CONFIDENCE = 0.9
# Below this a hit is likelier wrong than right, whatever the average over all questions allows.
_LOWEST_THRESHOLD = 0.5


def is_better(old: Outcomes, new: Outcomes, in_scope: Flags, weight: Floats) -> bool:
    """It must be right at least as often. Then it needs a clear gain, or a truer confidence and mostly right hits.

    The last condition keeps out a model that has only learned that its labels are noise.
    """
    if (lead := gain(old.right, new.right)) > 2:
        return True
    old_error, new_error = (float(weight @ (each.confidence - each.right) ** 2) for each in (old, new))
    return lead >= 0 and new_error < old_error * 0.99 and bool(new.right[in_scope].mean() >= 0.5)


def fewest_examples(max_error: float) -> int:
    """How many answers, all right, are needed to promise `max_error`."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - max_error))


def safe_threshold(outcomes: Outcomes, max_error: float) -> float | None:
    """The lowest threshold shown, at `CONFIDENCE`, to keep wrong answers within `max_error`; None if there is none.

    Thresholds are tried from high to low with the exact binomial bound, stopping at the first failure, so trying many
    costs no confidence. The first is the one that the confidences alone expect to pass most easily: it must be chosen
    without the labels, and with too few answers even one mistake would end the search.
    """
    from scipy.special import betaincinv

    order = np.argsort(-outcomes.confidence, kind="stable")
    confidence = outcomes.confidence[order]
    cuts = np.flatnonzero((confidence >= _LOWEST_THRESHOLD) & (confidence > np.append(confidence[1:], -1)))
    if not len(cuts):
        return None

    def bound(wrong: Floats) -> Floats:
        counts = wrong.cumsum()[cuts]
        result: Floats = betaincinv(counts + 1, np.maximum(cuts + 1 - counts, 1e-9), CONFIDENCE)
        return result

    first = int(bound(1 - confidence).argmin())
    passed = int(np.logical_and.accumulate(bound(1.0 - outcomes.right[order])[first:] <= max_error).sum())
    return float(confidence[cuts[first + passed - 1]]) if passed else None
