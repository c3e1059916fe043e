"""The one learning routine. A job brings features, labels and any early stages.

Each later part is fitted on out-of-fold scores of the earlier ones, so it learns how far they can be believed on new
questions. Then every part is fitted again on all the data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from answerpick.candidates import Flags, Floats, Ints
from answerpick.matching.fitting import Capacity, Lists, fit_order, fit_trust, sigmoid
from answerpick.matching.ranker import Ranker
from answerpick.progress import Progress

FOLDS = 5
_QUESTIONS_FOR_HIDDEN_UNITS, _HIDDEN_UNITS = 3_000, 16


class Stage(Protocol):
    """A model whose scores become features of the ranker."""

    def fit(self, training: Ints, random: np.random.Generator) -> Any: ...

    def scores(self, model: Any, questions: Ints) -> Floats:
        """(questions, candidates, its features)."""


@dataclass(frozen=True, slots=True)
class Outcomes:
    """For each question, whether the best hit was right, and its confidence."""

    right: Flags
    confidence: Floats

    def __getitem__(self, questions: Ints | Flags) -> "Outcomes":
        return Outcomes(self.right[questions], self.confidence[questions])


@dataclass(frozen=True, slots=True)
class Fitted:
    """`held_out` has the outcome of each ranked question under models that were fitted without it."""

    stages: Sequence[Any]
    ranker: Ranker
    held_out: Outcomes


def gain(old: Flags, new: Flags) -> float:
    """How many more questions `new` has right, in standard deviations of the sign test."""
    return float((int(new.sum()) - int(old.sum())) / max(int((old != new).sum()), 1) ** 0.5)


def deal(groups: Sequence[int], keys: Sequence[int], random: np.random.Generator) -> Ints:
    """Folds that spread each group's questions evenly, and keep questions with one key together."""
    fold_of: dict[int, int] = {}
    for place in sorted(random.permutation(len(keys)).tolist(), key=groups.__getitem__):
        fold_of.setdefault(keys[place], len(fold_of) % FOLDS)
    return np.array([fold_of[key] for key in keys], np.intp)


def learn(
    lists: Lists,
    folds: Ints,
    ranked: Flags,
    stages: Sequence[Stage],
    start: Ranker,
    random: np.random.Generator,
    progress: Progress,
) -> Fitted:
    """Fit the stages on every question, and a ranker that starts from `start` on those marked `ranked`.

    `start` takes the lists' features followed by each stage's.
    """
    total, done = (len(stages) + 2) * (FOLDS + 1), 0

    def cross_fit(folds: Ints, fit: Callable[[Ints], Any], score: Callable[[Any, Ints], Floats]) -> tuple[Any, Floats]:
        """The model of all the data, and each question's scores from the model that lacked its fold."""
        nonlocal done
        tested, scores = [], []
        for fold in range(FOLDS):
            if (folds == fold).any():
                tested.append(np.flatnonzero(folds == fold))
                scores.append(score(fit(np.flatnonzero(folds != fold)), tested[-1]))
            progress("Learning", done := done + 1, total)
        model = fit(np.arange(len(folds)))
        progress("Learning", done := done + 1, total)
        return model, np.concatenate(scores)[np.concatenate(tested).argsort()]

    models, values = [], [lists.values]
    for stage in stages:
        model, scores = cross_fit(folds, partial(stage.fit, random=random), stage.scores)
        models.append(model)
        values.append(scores)
    lists, folds = replace(lists, values=np.concatenate(values, axis=-1, dtype=np.float32))[ranked], folds[ranked]

    capacity = _capacity(lists.values[lists.present], len(folds), 1.0)
    order, best = cross_fit(
        folds,
        lambda training: fit_order(lists[training], start.order, capacity, random),
        lambda model, questions: np.column_stack(lists[questions].best(model)),
    )
    judged, right = best[:, :-1], best[:, -1] > 0
    unchanged = lists.best(start.order)
    if gain(unchanged[1], right) <= 1:  # A new order that chance could explain is as likely to harm. Fit trust alone.
        order, (judged, right) = start.order, unchanged
    trust_capacity = _capacity(judged, 0, 0.5)
    trust, logits = cross_fit(
        folds,
        lambda some: fit_trust(judged[some], right[some], lists.weight[some], start.trust, trust_capacity, random),
        lambda model, questions: model(judged[questions]),
    )
    return Fitted(models, Ranker(order, trust), Outcomes(right, judged[:, -1] * sigmoid(logits)))


def _capacity(values: Floats, questions: int, caution: float) -> Capacity:
    """A feature that never varied keeps its starting weight, since the data say nothing of it."""
    varied = np.flatnonzero(np.ptp(values, axis=0) > 1e-4).tolist()
    return Capacity(varied, _HIDDEN_UNITS if questions >= _QUESTIONS_FOR_HIDDEN_UNITS else 0, caution)
