"""Metrics of labels."""

import numpy as np

from answerpick.candidates import Flags, Floats, Ints
from answerpick.evaluation.intervals import Estimate, estimate

_DRAWS = 1_000


def yes_no_metrics(said: Flags, truth: Flags) -> dict[str, Estimate]:
    """Accuracy, and the precision and recall of yes. One that nothing bears on is left out."""
    scores = {"accuracy": said == truth, "precision": truth[said], "recall": said[truth]}
    return {name: mean for name, values in scores.items() if (mean := estimate(values.tolist()))}


def confusion(said: Ints, truth: Ints, classes: int) -> Ints:
    """(true class, class said)."""
    return np.bincount(truth * classes + said, minlength=classes**2).reshape(classes, classes)


def f1(counts: Ints) -> Floats:
    """Each class's F1 from (..., true class, class said), and 0 on an empty denominator."""
    result: Floats = 2 * counts.diagonal(0, -2, -1) / np.maximum(counts.sum(axis=-1) + counts.sum(axis=-2), 1)
    return result


def macro_f1(said: Ints, truth: Ints, classes: int) -> float:
    """A negative truth marks an item that has no label."""
    return float(f1(confusion(said[truth >= 0], truth[truth >= 0], classes)).mean())


def class_metrics(said: Ints, truth: Ints, names: tuple[str, ...]) -> dict[str, Estimate]:
    """The plain mean of the F1s, accuracy, and each F1. The F1s' intervals come from a seeded bootstrap."""
    counts = confusion(said, truth, len(names))
    drawn = np.random.default_rng(0).multinomial(len(truth), counts.ravel() / len(truth), _DRAWS)
    found, others = f1(counts), f1(drawn.reshape(_DRAWS, *counts.shape))

    def ranged(value: float, values: Floats) -> Estimate:
        low, high = np.quantile(values, [0.025, 0.975]).tolist()
        return Estimate(float(value), low, high, len(truth))

    accuracy = estimate((said == truth).tolist())
    return (
        {"macro-F1": ranged(found.mean(), others.mean(axis=1))}
        | ({"accuracy": accuracy} if accuracy else {})
        | {f"F1 of {name}": ranged(found[place], others[:, place]) for place, name in enumerate(names)}
    )
