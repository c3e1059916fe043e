"""The nine similarities, between every question and every answer. Several saturate on raw vectors, so all normalise."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from answerpick.neural.presets import Recipe

BY_L1 = ("exponential", "manhattan")
"""These two rank by L1 distance. On unit vectors the others rank as the cosine does."""


class _Terms:
    def __init__(self, x: Tensor, y: Tensor, recipe: Recipe) -> None:
        self._x, self._y = functional.normalize(x, dim=-1), functional.normalize(y, dim=-1)
        self.c, self.degree = recipe.c, recipe.degree
        # An L1 distance grows with the root of the width, and with gamma 1 its exponential would vanish.
        self.gamma = recipe.gamma or (x.shape[-1] ** -0.5 if recipe.similarity == "exponential" else 1.0)

    @cached_property
    def p(self) -> Tensor:
        return self._x @ self._y.mT

    @cached_property
    def e(self) -> Tensor:
        return (2 - 2 * self.p).clamp(min=1e-6).sqrt()  # The root's slope is infinite at 0.

    @cached_property
    def l1(self) -> Tensor:
        return torch.cdist(self._x, self._y, p=1)


_FORMULAS: dict[str, Callable[[_Terms], Tensor]] = {
    "cosine": lambda t: t.p,
    "polynomial": lambda t: (t.gamma * t.p + t.c) ** t.degree,
    "sigmoid": lambda t: torch.tanh(t.gamma * t.p + t.c),
    "rbf": lambda t: torch.exp(-t.gamma * t.e**2),
    "euclidean": lambda t: 1 / (1 + t.e),
    "exponential": lambda t: torch.exp(-t.gamma * t.l1),
    "manhattan": lambda t: 1 / (1 + t.l1),
    "gesd": lambda t: torch.sigmoid(t.gamma * (t.p + t.c)) / (1 + t.e),
    "aesd": lambda t: 0.5 / (1 + t.e) + 0.5 * torch.sigmoid(t.gamma * (t.p + t.c)),
}


def similarity(x: Tensor, y: Tensor, recipe: Recipe) -> Tensor:
    """(..., questions, width) and (..., answers, width) to (..., questions, answers)."""
    return _FORMULAS[recipe.similarity](_Terms(x, y, recipe))


def slope(recipe: Recipe, width: int) -> float:
    """How much the similarity rises for each unit of cosine, so that one softmax scale suits all nine."""
    x, other = torch.randn(2, 64, 1, width, generator=torch.Generator().manual_seed(0))
    low, high = (similarity(x, cosine * x + (1 - cosine**2) ** 0.5 * other, recipe).mean() for cosine in (0.4, 0.8))
    return max(float(high - low) / 0.4, 1e-6)
