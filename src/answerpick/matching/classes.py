"""Sorting items into classes, as a choice among candidates: each class but the last reads the item's features."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from answerpick.candidates import Floats, Ints
from answerpick.matching.descent import softmax
from answerpick.matching.fitting import Lists
from answerpick.matching.scorer import Scorer


@dataclass(frozen=True, slots=True)
class Items:
    values: Floats  # (items, features)
    labels: Ints  # (items,) places among the classes
    weight: Floats  # (items,)


@dataclass(frozen=True, slots=True)
class Classifier:
    scorer: Scorer
    classes: int

    @classmethod
    def weighing(cls, weights: Sequence[Mapping[str, float]], names: Sequence[str]) -> "Classifier":
        """From the log odds of each class against the last, as weights on the features called `names`."""
        named = {f"{place} {name}": value for place, each in enumerate(weights) for name, value in each.items()}
        columns = [f"{place} {name}" for place in range(len(weights)) for name in (*names, "bias")]
        return cls(Scorer.weighing(named, columns), len(weights) + 1)

    def __call__(self, values: Floats) -> Floats:
        """(items, features) to probabilities (items, classes)."""
        return softmax(self.scorer(self._candidates(values)))

    def lists(self, items: Items) -> Lists:
        right = items.labels[:, None] == np.arange(self.classes)
        return Lists(self._candidates(items.values), np.ones_like(right), right, items.weight.astype(np.float32))

    def _candidates(self, values: Floats) -> Floats:
        count, width = values.shape
        blocks = np.zeros((count, self.classes, self.classes - 1, width + 1), np.float32)
        for place in range(self.classes - 1):
            blocks[:, place, place, :-1], blocks[:, place, place, -1] = values, 1
        return blocks.reshape(count, self.classes, (self.classes - 1) * (width + 1))


@cache
def shipped(file: Path, names: tuple[str, ...]) -> Classifier:
    """A job's untrained weights, over the features called `names`."""
    return Classifier.weighing(json.loads(file.read_bytes()), names)
