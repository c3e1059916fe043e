"""Comments in a thread, on SemEval-2015 Task 3 in English: the published table, `learn`, and speed."""

import itertools
from argparse import Namespace
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean, stdev

import numpy as np

from answerpick import neural, threads
from answerpick.matching.classes import Classifier, Items
from answerpick.neural.data import Threads
from answerpick.posts import LABELS, VERDICTS, Thread
from answerpick.progress import silent
from answerpick.runtime import models
from answerpick.threads.features import NAMES, STANCE_NAMES, describe
from answerpick.threads.judge import DEFAULTS, STANCE_DEFAULTS
from answerpick.threads.labelling import scores
from benchmarks import harness, weights

SEEDS = 3
SHOWN = ("macro-F1", "accuracy", "precision of good", "recall of good", "F1 of good", "verdicts' macro-F1")
# What any forum shares. The marks of one forum's manners, such as telephone numbers, are left to `learn`.
FOR_GOOD = (
    *("asks", "ends_asking", "link", "thanks", "laughs", "advises", "hedges", "me_too", "opens_with_answer", "length"),
    *("greets", "telling", "by_asker", "position", "spoke_before", "turns", "thanked"),
    *("similarity", "similarity_gap", "agreement"),
)
FOR_POTENTIAL = ("asks", "laughs", "hedges", "me_too", "length", "by_asker", "position", "spoke_before", "similarity")


@cache
def split(data: Path, name: str) -> list[Thread]:
    folder = data / "semeval2015"
    if name == "test":
        return threads.read_threads(folder / "test_task3_English.xml", sorted(folder.glob("CQA-QL-test-gold*.txt")))
    return threads.read_threads(next(folder.glob(f"CQA-QL-{name}.xml*")))


def splits(arguments: Namespace) -> list[str]:
    return ["devel"] if arguments.valid else ["devel", "test"]


def evaluated(arguments: Namespace, model: Path | None) -> list:
    found = {name: threads.evaluate(split(arguments.data, name), model=model) for name in splits(arguments)}
    return [["", *SHOWN], *([name, *(str(each[metric]) for metric in SHOWN)] for name, each in found.items())]


def defaults(arguments: Namespace) -> list:
    given = split(arguments.data, "train")
    described = describe(given, models.required_encoder(models.ENGLISH), silent)
    comments = [comment for thread in given for comment in thread.comments]
    labels = np.array([LABELS.index(comment.label) for comment in comments])
    chosen = weights.fit(Items(described.values, labels, np.ones(len(labels))), NAMES, [FOR_GOOD, FOR_POTENTIAL])
    places = np.flatnonzero([comment.stance for comment in comments])
    stances = np.array([VERDICTS.index(comments[place].stance) for place in places])
    items = Items(described.for_stance(places), stances, len(places) / 3 / np.bincount(stances)[stances])
    for_stances = weights.fit(items, STANCE_NAMES, [STANCE_NAMES[: -len(NAMES)]] * 2)
    if arguments.write:
        weights.write(DEFAULTS, chosen)
        weights.write(STANCE_DEFAULTS, for_stances)
    right = Classifier.weighing(chosen, NAMES)(described.values).argmax(axis=1) == labels
    return [["comments", "with a stance", "accuracy on them"], [len(labels), len(places), float(right.mean() * 100)]]


def untrained(arguments: Namespace) -> list:
    given = split(arguments.data, splits(arguments)[-1])
    always = scores(given, [["good"] * len(thread.comments) for thread in given], ["yes"] * len(given))
    return [*evaluated(arguments, None), ["always good, and yes", *(always[metric].value * 100 for metric in SHOWN)]]


def learned(arguments: Namespace) -> list:
    folder = harness.new_folder("threads")
    seconds = harness.timed(threads.learn, split(arguments.data, "train"), folder)
    return [*evaluated(arguments, folder), ["seconds", seconds, *[""] * (len(SHOWN) - 1)]]


def cross_validated(arguments: Namespace) -> list:
    """`learn` holds out each fifth of the threads in turn."""
    given = split(arguments.data, "train") + split(arguments.data, "devel")
    learning = threads.learn(given, harness.new_folder("threads-folds"))
    return [
        ["train and devel", "untrained", "learned"],
        *([m, str(learning.old[m]), str(learning.new[m])] for m in SHOWN),
    ]


def table(arguments: Namespace) -> list:
    """The mean and standard deviation over seeds. A CRF has no seed. Networks stop on a part of train, not on devel."""
    rows = [["", "split", *SHOWN[:-1], "seconds"]]
    for preset, seeds in (("crf", 1), ("crf-vectors", 1), ("arc2", SEEDS), ("rcnn", SEEDS)):
        runs = []
        for seed in range(seeds):
            folder, data = harness.new_folder(preset), Threads.of(split(arguments.data, "train"), seed=seed)
            seconds = harness.timed(partial(neural.train, preset, data, folder, seed=seed))
            runs.append(
                {name: threads.evaluate(split(arguments.data, name), model=folder) for name in splits(arguments)}
            )
        for name in splits(arguments):
            columns = ([run[name][metric].value * 100 for run in runs] for metric in SHOWN[:-1])
            cells = [f"{fmean(each):.2f}" + (f" ± {stdev(each):.2f}" if seeds > 1 else "") for each in columns]
            rows.append([preset, name, *cells, seconds])
    return rows


def speed(arguments: Namespace, repeats: int = 3, size: int = 100) -> list:
    from benchmarks.peers import sentence_transformers

    given, encode = split(arguments.data, "train"), sentence_transformers(models.ENGLISH)

    def part(repeat: int) -> list[Thread]:
        return given[repeat * size :][:size]

    def texts(repeat: int) -> list[str]:
        return [text for thread in part(repeat) for text in (thread.question, *(c.text for c in thread.comments))]

    works = [lambda n: threads.label(part(n)), lambda n: threads.label(part(n), model=harness.WORK / "models/threads")]
    plain, with_model, peer = harness.alternating([*works, lambda n: encode(texts(n))], repeats)
    rows = [
        ["", "seconds", "sentence-transformers' encoding", "ratio"],
        [f"{size} threads, untrained", plain, peer, peer / plain],
        [f"{size} threads, learned", with_model, peer, peer / with_model],
    ]
    comments = (comment for thread in reversed(given) for comment in thread.comments)
    for length in (50, 500, 5_000):
        thread = replace(given[0], comments=list(itertools.islice(comments, length)))
        rows.append([f"one thread of {length:,}", harness.timed(threads.label, [thread]), "", ""])
    return rows


STEPS = {
    "defaults": defaults,
    "untrained": untrained,
    "learn": learned,
    "cross-validation": cross_validated,
    "table": table,
    "speed": speed,
}

if __name__ == "__main__":
    harness.run_steps("threads", __doc__, STEPS)
