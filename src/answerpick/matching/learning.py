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
from answerpick.matching.classes import Classifier, Items
from answerpick.matching.descent import softmax
from answerpick.matching.fitting import Capacity, Lists, fit_order, fit_trust, sigmoid
from answerpick.matching.ranker import Ranker
from answerpick.progress import Progress

FOLDS = 5
_QUESTIONS_FOR_HIDDEN_UNITS, _HIDDEN_UNITS = 3_000, 16
_CAUTION_WITH_CLASSES = 3.0


class Stage(Protocol):
    """A model whose scores become features of the ranker."""

    def fit(self, training: Ints, random: np.random.Generator) -> Any: ...

    def scores(self, model: Any, questions: Ints) -> Floats:
        """(questions, candidates, its features), or with classes, (items, its features)."""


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
    cross_fit = _CrossFit(len(stages) + 2, progress)
    models, values = cross_fit.stages(stages, folds, lists.values, random)
    lists, folds = replace(lists, values=values)[ranked], folds[ranked]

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


def learn_classes(
    items: Items,
    folds: Ints,
    stages: Sequence[Stage],
    start: Classifier,
    random: np.random.Generator,
    progress: Progress,
    decay: float = 0.0,
) -> tuple[list[Any], Classifier, Floats]:
    """The same for items that each belong to a class. An item of weight 0 teaches only the stages.

    `decay` holds the classifier to its start however much data there is, for labels that are noisy.
    Returns the stages' models, the classifier, and the held-out probabilities of the items that have weight.
    """
    cross_fit = _CrossFit(len(stages) + 1, progress)
    models, values = cross_fit.stages(stages, folds, items.values, random)
    judged = items.weight > 0
    lists = start.lists(Items(values[judged], items.labels[judged], items.weight[judged]))
    caution = max(_CAUTION_WITH_CLASSES, decay * len(lists.values))
    capacity = _capacity(lists.values.reshape(-1, lists.values.shape[2]), len(lists.values), caution)
    scorer, probabilities = cross_fit(
        folds[judged],
        lambda training: fit_order(lists[training], start.scorer, capacity, random),
        lambda model, some: softmax(model(lists.values[some])),
    )
    return models, replace(start, scorer=scorer), probabilities


class _CrossFit:
    def __init__(self, parts: int, progress: Progress) -> None:
        self._done, self._total, self._progress = 0, parts * (FOLDS + 1), progress

    def __call__(
        self, folds: Ints, fit: Callable[[Ints], Any], score: Callable[[Any, Ints], Floats]
    ) -> tuple[Any, Floats]:
        """The model of all the data, and each item's scores from the model that lacked its fold."""
        tested, scores = [], []
        for fold in range(FOLDS):
            if (folds == fold).any():
                tested.append(np.flatnonzero(folds == fold))
                scores.append(score(fit(np.flatnonzero(folds != fold)), tested[-1]))
            self._advance()
        model = fit(np.arange(len(folds)))
        self._advance()
        result = np.zeros((len(folds), *scores[0].shape[1:]), np.float32)
        result[np.concatenate(tested)] = np.concatenate(scores)
        return model, result

    def stages(
        self, stages: Sequence[Stage], folds: Ints, values: Floats, random: np.random.Generator
    ) -> tuple[list[Any], Floats]:
        """Each stage's model, and `values` followed by their out-of-fold scores."""
        fitted = [self(folds, partial(stage.fit, random=random), stage.scores) for stage in stages]
        columns = [values, *(scores for _, scores in fitted)]
        return [model for model, _ in fitted], np.concatenate(columns, axis=-1, dtype=np.float32)

    def _advance(self) -> None:
        self._done += 1
        self._progress("Learning", self._done, self._total)


def _capacity(values: Floats, questions: int, caution: float) -> Capacity:
    """A feature that never varied keeps its starting weight, since the data say nothing of it."""
    varied = np.flatnonzero(np.ptp(values, axis=0) > 1e-4).tolist()
    return Capacity(varied, _HIDDEN_UNITS if questions >= _QUESTIONS_FOR_HIDDEN_UNITS else 0, caution)
