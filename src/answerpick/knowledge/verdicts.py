"""What any job's `learn` reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from answerpick.errors import InputError
from answerpick.evaluation.intervals import Estimate
from answerpick.store import Promise


@dataclass(frozen=True, slots=True)
class Learning:
    """What `learn` did. `old` and `new` are metrics on the same held-out questions, if anything was fitted."""

    adopted: bool
    verdict: str
    old: dict[str, Estimate] = field(default_factory=dict)
    new: dict[str, Estimate] = field(default_factory=dict)
    promise: Promise | None = None
    unknown_ids: Sequence[str] = ()
    notes: Sequence[str] = ()


def check_seed(seed: int) -> int:
    if seed < 0:
        raise InputError(f"The seed cannot be negative, as {seed} is.")
    return seed


def too_little(needed: str, count: int) -> Learning:
    return Learning(
        False, f"There is too little to learn from, so no model was written. It takes {needed}, not {count}."
    )


def verdict_on(old: dict[str, Estimate], new: dict[str, Estimate]) -> Learning:
    """A model folder is worth writing if it leads on the first metric."""
    first = next(iter(new))
    if new[first].value > old[first].value:
        return Learning(True, "The new model is better than the untrained one, and was written.", old, new)
    return Learning(False, "The new model is no better than the untrained one, so it was not written.", old, new)
