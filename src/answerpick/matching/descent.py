"""Gradient descent in NumPy, for every small model that is fitted without torch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Flags, Floats, Ints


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
    paces: Sequence[float] | None = None,
) -> None:
    """Change `parameters` in place by Adam, at a falling rate that `paces` scales for each.

    `gradients` takes places among `count` items, and returns arrays that may be overwritten.
    """
    if not count:
        return
    per_pass = math.ceil(count / schedule.batch)
    passes = max(schedule.passes, math.ceil(schedule.fewest_steps / per_pass))
    batches = (batch for _ in range(passes) for batch in np.array_split(random.permutation(count), per_pass))
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
    for step, batch in enumerate(batches, 1):
        rate = schedule.rate * (1 - (step - 1) / (passes * per_pass)) * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        for place, (parameter, gradient) in enumerate(zip(parameters, gradients(batch), strict=True)):
            # In place, since the tables are large. The moments leave out Adam's factors of 0.1 and 0.01, which cancel.
            mean, square = moments[place]
            mean *= 0.9
            mean += gradient
            square *= 0.99
            square += np.square(gradient, out=gradient)
            np.sqrt(square, out=gradient)
            gradient += 1e-7
            np.divide(mean, gradient, out=gradient)
            gradient *= rate * (paces[place] if paces else 1)
            parameter -= gradient


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    result: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return result


def choice_gradient(scores: Floats, right: Flags) -> Floats:
    """The gradient of -log P(a right one is chosen), where each row of scores has at least one right."""
    return softmax(scores) - softmax(np.where(right, scores, -np.inf))


def padded(arrays: Sequence[NDArray[Any]], fill: int = 0) -> NDArray[Any]:
    """Stack arrays of different sizes, each in its corner."""
    result = np.full((len(arrays), *np.max([array.shape for array in arrays], axis=0)), fill, arrays[0].dtype)
    for target, array in zip(result, arrays, strict=True):
        target[tuple(map(slice, array.shape))] = array
    return result


def sparse_rows(columns: Ints, width: int, values: Floats | None = None) -> Any:
    """A sparse matrix with a row for each row of `columns`, holding `values` or ones. Column 0 means nothing."""
    from scipy.sparse import csr_array

    used = columns != 0
    data = np.ones(int(used.sum()), np.float32) if values is None else values[used]
    return csr_array((data, columns[used], np.append(0, used.sum(axis=1).cumsum())), (len(columns), width))
