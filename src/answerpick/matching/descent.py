"""Gradient descent in NumPy, for every small model that is fitted without torch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Floats, Ints


@dataclass(frozen=True, slots=True)
class Schedule:
    """Small data gets more passes, so that there are never fewer than `fewest_steps`."""

    rate: float
    passes: int
    batch: int
    fewest_steps: int = 0


def descend(
    parameters: Sequence[Floats],
    gradients: Callable[[Ints], Sequence[Floats]],
    count: int,
    schedule: Schedule,
    random: np.random.Generator,
) -> None:
    """Change `parameters` in place by Adam, at a falling rate. `gradients` takes places among `count` items."""
    per_pass = math.ceil(count / schedule.batch)
    passes = max(schedule.passes, math.ceil(schedule.fewest_steps / per_pass))
    batches = (batch for _ in range(passes) for batch in np.array_split(random.permutation(count), per_pass))
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
    for step, batch in enumerate(batches, 1):
        rate = schedule.rate * (1 - (step - 1) / (passes * per_pass)) * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        for parameter, gradient, (mean, square) in zip(parameters, gradients(batch), moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    result: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return result


def choice_gradient(scores: Floats, right: np.ndarray) -> Floats:
    """The gradient of -log P(a right one is chosen), where each row of scores has at least one right."""
    return softmax(scores) - softmax(np.where(right, scores, -np.inf))
