"""A score from features: a weighted sum, to which a small hidden layer may add."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Floats


@dataclass(frozen=True, slots=True)
class Scorer:
    linear: Floats  # (features,)
    bias: Floats  # (1,)
    hidden: Floats  # (features, units)
    hidden_bias: Floats  # (units,)
    output: Floats  # (units,)

    @classmethod
    def weighing(cls, weights: Mapping[str, float], names: Sequence[str]) -> "Scorer":
        """A plain weighted sum. A feature that `weights` does not name counts for nothing."""
        linear = np.zeros(len(names) + 1, np.float32)
        for name, weight in weights.items():
            linear[[*names, "bias"].index(name)] = weight
        return cls(linear[:-1], linear[-1:], np.zeros((len(names), 0), np.float32), linear[:0], linear[:0])

    def __call__(self, values: Floats) -> Floats:
        """(..., features) to (...)."""
        scores: Floats = values @ self.linear + self.bias[0]
        if len(self.output):
            scores += np.maximum(values @ self.hidden + self.hidden_bias, 0) @ self.output
        return scores
