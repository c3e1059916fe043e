"""`learn`: fit a judge to labelled threads, or to their accepted comments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from answerpick.candidates import Floats, Ints
from answerpick.errors import InputError
from answerpick.evaluation.classes import confusion, f1, macro_f1
from answerpick.evaluation.intervals import Estimate
from answerpick.knowledge.verdicts import Learning, check_seed, too_little, verdict_on
from answerpick.matching import classes, folders
from answerpick.matching.classes import Classifier, Items
from answerpick.matching.comments import is_yes_no, taught
from answerpick.matching.descent import Schedule
from answerpick.matching.learning import deal, learn_classes
from answerpick.matching.nets import ClassStage, Net, Plan
from answerpick.posts import LABELS, VERDICTS, Thread, checked_records
from answerpick.progress import Progress, silent
from answerpick.records import FileName
from answerpick.runtime import models
from answerpick.text import terms
from answerpick.threads.features import NAMES, around, describe
from answerpick.threads.judge import CONTRACT, DEFAULTS, Judge, verdict_of
from answerpick.threads.labelling import scores

_FEWEST_COMMENTS, _FEWEST_THREADS, _MOST_THREADS, _FEWEST_STANCES = 60, 10, 20_000, 60
_STAGE = Plan(128, Schedule(rate=0.02, passes=3, batch=256, fewest_steps=30), dropout=0.5)
_DECAY = 0.01
_STAGE_NAMES = tuple(f"stage {number}" for number in range(8))


@dataclass(frozen=True, slots=True)
class _Stage:
    """Whole threads are held out, so a comment's neighbours are out of fold too."""

    inner: ClassStage
    owner: Ints

    def fit(self, training: Ints, random: np.random.Generator) -> Net:
        return self.inner.fit(training, random)

    def scores(self, model: Net, questions: Ints) -> Floats:
        return around(self.inner.scores(model, questions), self.owner[questions])


def learn(threads: Iterable[Thread], out: FileName, *, seed: int = 0, progress: Progress = silent) -> Learning:
    """Learn from labelled comments, and write the model folder `out` if the result is better on held-out threads."""
    given, random = checked_records(threads, Thread, "threads"), np.random.default_rng(check_seed(seed))
    folders.require_free(Path(out), CONTRACT)
    given = [thread for thread in given if any(comment.label or comment.accepted for comment in thread.comments)]
    if not given:
        raise InputError('Nothing is labelled. Give comments a "label", or mark each thread\'s best as "accepted".')
    given = [given[place] for place in np.sort(random.permutation(len(given))[:_MOST_THREADS])]
    if len(given) < _FEWEST_THREADS:
        return too_little(f"{_FEWEST_THREADS} threads with labels", len(given))
    name = models.default_for([thread.question for thread in given])
    untrained = Judge.of(None, name)
    described = describe(given, untrained.encoder, progress)
    before = untrained.probabilities(given, described)
    given = _relabelled(given, before)
    labels = np.array([LABELS.index(c.label) if c.label else -1 for thread in given for c in thread.comments])
    known = labels >= 0
    if known.sum() < _FEWEST_COMMENTS:
        return too_little(f"{_FEWEST_COMMENTS} labelled comments", int(known.sum()))
    if len(set(labels[known])) < 2:
        raise InputError(f"Every comment is labelled {LABELS[labels.max()]}. Give comments of other kinds too.")

    folds = deal([0] * len(given), [terms.key(thread.question) for thread in given], random)[described.owner]
    inner = ClassStage(described.bags().__getitem__, labels, len(LABELS), _STAGE, lambda some: some[known[some]])
    start = classes.shipped(DEFAULTS, NAMES + _STAGE_NAMES)
    [stage], classifier, held_out = learn_classes(
        Items(described.values, labels, known.astype(np.float32)),
        folds,
        [_Stage(inner, described.owner)],
        start,
        random,
        progress,
        _DECAY,
    )
    leaning, after = _leaning(held_out, labels[known]), before.copy()
    after[known] = held_out
    every = described.for_stance(np.arange(len(labels)))
    stances, new_stances = _stances(given, every, folds, untrained.stances, random)

    learning = verdict_on(
        _scores(given, before, untrained.leaning, untrained.stances(every)), _scores(given, after, leaning, new_stances)
    )
    if learning.adopted:
        parts = {"scorer": classifier.scorer, "stage": stage, "stances": stances.scorer}
        folders.save(Path(out), CONTRACT, parts, [name], leaning=leaning)
    return learning


def _relabelled(threads: Sequence[Thread], untrained: Floats) -> list[Thread]:
    """A comment that was not accepted may still be useful, so it is bad only where the untrained labeller agrees."""
    result = []
    for thread, own in zip(threads, _by_thread(threads, untrained), strict=True):
        labels = taught(thread, ["potential" if good > bad else "bad" for good, _, bad in own])
        comments = [replace(comment, label=label) for comment, label in zip(thread.comments, labels, strict=True)]
        result.append(replace(thread, comments=comments))
    return result


def _leaning(probabilities: Floats, labels: Ints) -> list[float]:
    """The factors that do best on macro-F1. Accuracy counts a little, to choose among those that are nearly level."""

    def merit(leaning: list[float]) -> float:
        counts = confusion((probabilities * leaning).argmax(axis=1), labels, len(LABELS))
        return float(f1(counts).mean() + 0.3 * counts.trace() / len(labels))

    return max(
        ([1.0, *each] for each in product((1.0, 1.3, 1.6, 1.9, 2.2, 2.6, 3.0, 3.5), (1.0, 0.8, 1.25))), key=merit
    )


def _stances(
    threads: Sequence[Thread], values: Floats, folds: Ints, start: Classifier, random: np.random.Generator
) -> tuple[Classifier, Floats]:
    """The classifier of stances, and its held-out probabilities. A good comment takes its thread's verdict."""
    given = [c.stance or (thread.verdict if c.label == "good" else None) for thread in threads for c in thread.comments]
    labels, probabilities = np.array([VERDICTS.index(stance) if stance else -1 for stance in given]), start(values)
    known = labels >= 0
    if known.sum() < _FEWEST_STANCES or len(set(labels[known])) < len(VERDICTS) or len(set(folds[known])) < 2:
        return start, probabilities
    items = Items(values[known], labels[known], 1 / np.bincount(labels[known])[labels[known]])
    _, classifier, held_out = learn_classes(items, folds[known], [], start, random, silent)
    old, new = (macro_f1(each.argmax(axis=1), items.labels, 3) for each in (probabilities[known], held_out))
    if new <= old + 0.02:
        return start, probabilities
    probabilities = classifier(values)
    probabilities[known] = held_out
    return classifier, probabilities


def _scores(
    threads: Sequence[Thread], probabilities: Floats, leaning: Sequence[float], stances: Floats
) -> dict[str, Estimate]:
    own = list(zip(threads, _by_thread(threads, probabilities), _by_thread(threads, stances), strict=True))
    labels = [[LABELS[place] for place in (each * leaning).argmax(axis=1)] for _, each, _ in own]
    verdicts = [VERDICTS[verdict_of(each[:, 0], stance)[0]] if is_yes_no(t) else None for t, each, stance in own]
    return scores(threads, labels, verdicts)


def _by_thread(threads: Sequence[Thread], rows: Floats) -> list[Floats]:
    return np.split(rows, np.cumsum([len(thread.comments) for thread in threads])[:-1])
