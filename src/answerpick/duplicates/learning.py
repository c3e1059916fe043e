"""`learn`: fit a judge to labelled pairs, and write it if it is better than the untrained one."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from answerpick.evaluation.classes import yes_no_metrics
from answerpick.knowledge.verdicts import Learning, check_seed, too_little, verdict_on
from answerpick.matching import classes, folders, folds
from answerpick.matching.classes import Items
from answerpick.matching.descent import Schedule
from answerpick.matching.learning import Stage, learn_classes
from answerpick.matching.nets import ClassStage, Plan, TowerStage
from answerpick.posts import Pair, checked_records
from answerpick.progress import Progress, silent
from answerpick.records import FileName, checked_texts
from answerpick.runtime import models
from answerpick.sameness.features import NAMES, describe
from answerpick.sameness.judge import (
    CONTRACT,
    DEFAULTS,
    THRESHOLD,
    Judge,
    bags_of,
    bounded,
    contrasted,
    opinions,
)
from answerpick.search.mining import Numbered, labels_of, with_negatives
from answerpick.text import terms

_FEWEST_OF_EACH = 20
_MOST_PAIRS = 200_000
# A network costs far more than the rest, so the classifier is fitted on a sample.
_MOST_WITH_SIGNALS = 6_000
_CONTRAST = Plan(64, Schedule(rate=0.02, passes=3, batch=512, fewest_steps=30), dropout=0.4)
_TOWER = Plan(128, Schedule(rate=0.02, passes=3, batch=1024, fewest_steps=30), dropout=0.2)
_TOWER_SCALE = 8.0


def learn(
    pairs: Iterable[Pair],
    out: FileName,
    *,
    negatives: str | None = None,
    signals: Sequence[str] = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Learning:
    """Learn from labelled pairs, and write the model folder `out` if the result is better on held-out ones.

    `negatives` is "easy", "medium" or "hard", to mine one for each duplicate. `signals` name trained pair networks.
    """
    given, random = checked_records(pairs, Pair, "pairs"), np.random.default_rng(check_seed(seed))
    folders.require_free(Path(out), CONTRACT)
    networks = list(dict.fromkeys(map(models.canonical, checked_texts(signals, "signals"))))
    seen = {key for name in networks for key in models.load_pair_scorer(name).trained_on()}
    judge = Judge.untrained(models.default_for([text for pair in given for text in (pair.a, pair.b)]))
    if negatives:
        given = with_negatives(given, negatives, judge.encoder, seed, progress)
    kept = np.sort(random.permutation(len(given))[:_MOST_PAIRS])
    same = labels_of(given, "Add pairs that are not, or mine them with --negatives hard.")[kept]
    numbered = Numbered.of([given[place] for place in kept])
    texts, first, second = numbered.texts, numbered.first, numbered.second
    fold = folds.deal_pairs(first, second, same, random)
    if networks:  # A network scores its own training texts too well, so the classifier must not learn its worth there.
        met = np.array([terms.wording_of(text) in seen for text in texts])
        fold[met[first] | met[second]] = -1
        fold[random.permutation(np.flatnonzero(fold >= 0))[_MOST_WITH_SIGNALS:]] = -1
    judged = fold >= 0
    counts = np.bincount(same[judged], minlength=2)
    if counts.min() < _FEWEST_OF_EACH:
        return too_little(f"{_FEWEST_OF_EACH} pairs of each kind that can be held out", counts.min())

    vectors = judge.vectors(texts, progress)
    described = describe(texts, vectors, first[judged], second[judged], judge.encoder)
    values = np.zeros((len(same), len(NAMES) + len(networks)), np.float32)
    values[judged] = np.hstack([described.values, opinions(networks, texts, first[judged], second[judged], progress)])
    bags, labels = bags_of(texts, vectors, judge.encoder), (~same).astype(np.intp)
    usable = partial(folds.apart, first=first, second=second)
    stages: list[Stage] = [
        ClassStage(lambda some: contrasted(bags, first[some], second[some]), labels, 2, _CONTRAST, usable),
        TowerStage(bags, bags, first, second, same, _TOWER, True, _TOWER_SCALE, usable),
    ]
    # Fewer of the other pairs fall within one fold, so each kind is weighted back to its share.
    weight = (np.bincount(same) / counts)[same.astype(np.intp)] * judged
    start = classes.shipped(DEFAULTS, (*NAMES, *networks, "contrast", "tower"))
    (contrast, (tower, _)), classifier, held_out = learn_classes(
        Items(values, labels, weight), fold, stages, start, random, progress
    )

    untrained = classes.shipped(DEFAULTS, NAMES)(described.values)
    weight, same = weight[judged], same[judged]
    even = random.random(len(same)) < weight / weight.max()
    old, new = (bounded(each[:, 0], described)[even] >= THRESHOLD for each in (untrained, held_out))
    same = same[even]
    learning = verdict_on(yes_no_metrics(old, same), yes_no_metrics(new, same))
    if learning.adopted:
        parts = {"scorer": classifier.scorer, "contrast": contrast, "tower": tower}
        folders.save(Path(out), CONTRACT, parts, [judge.encoder_name, *networks])
    return learning
