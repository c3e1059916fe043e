"""Duplicate questions on Quora and BQ: accuracy, the networks by difficulty, and `groups` against paraphrase mining."""

import json
import random
import sys
import time
from argparse import Namespace
from functools import cache, partial
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from answerpick import duplicates, neural
from answerpick.duplicates import Pair
from answerpick.matching.classes import Classifier, Items
from answerpick.neural.data import Pairs
from answerpick.runtime import models
from answerpick.runtime.models import ENGLISH, MULTILINGUAL
from answerpick.sameness.features import NAMES, describe
from answerpick.sameness.judge import DEFAULTS, Judge, bounded
from answerpick.search.mining import DIFFICULTIES, Numbered, with_negatives
from benchmarks import harness, sets, weights

FILES = {
    "quora": {"train": "train_subset.tsv.gz", "valid": "dev.tsv.gz", "test": "test.tsv.gz"},
    "bq": {"train": "train.txt.gz", "valid": "dev.txt.gz", "test": "test.txt.gz"},
}
PUBLISHED = {
    "pair-bilstm": ("pair-bilstm", {}),
    "pair-bilstm, two layers": ("pair-bilstm", {"layers": 2}),
    "pair-cnn": ("pair-cnn", {}),
    "pair-matrix-cnn": ("pair-matrix-cnn", {}),
}
TABLE_SECONDS = 20
BEST_NETWORK = ("pair-cnn", {"minutes": 4})
TRANSFORMER_MINUTES = 12
SAMPLE, LISTED = 6_000, 100_000


@cache
def pairs(data: Path, name: str, split: str) -> list[Pair]:
    return duplicates.read_pairs(data / name / FILES[name][split])


def measured(arguments: Namespace, name: str) -> list[Pair]:
    return pairs(arguments.data, name, "valid" if arguments.valid else "test")


def accuracy(some: list[Pair], model: Path | None = None) -> str:
    return str(duplicates.evaluate(some, model=model)["accuracy"])


def defaults(arguments: Namespace) -> list:
    """Each source has equal weight on its two kinds of pair."""
    data, draw = arguments.data, random.Random(0)
    quora, stackfaq = pairs(data, "quora", "valid"), sets.stackfaq(data)
    titles = {entry.id: entry.questions[0] for entry in stackfaq.entries}
    rephrased = [Pair(each.question, titles[each.ids[0]]) for each in stackfaq.valid]
    hard = partial(with_negatives, difficulty="hard", encoder=models.required_encoder(ENGLISH))
    # An intent is broader than a question, so a phrasing is paired only with the next of its own entry in length.
    intents = [
        Pair(a, b)
        for entry in sets.clinc150(data).entries
        for a, b in pairwise(sorted(entry.questions, key=len)[40:53])
    ]
    sources = {
        "Quora": (quora + draw.sample(pairs(data, "quora", "train"), SAMPLE), ENGLISH, 4.0),
        "Quora, multilingual encoder": (quora[:SAMPLE], MULTILINGUAL, 1.0),
        "BQ": (draw.sample(pairs(data, "bq", "train"), SAMPLE), MULTILINGUAL, 2.0),
        "StackFAQ": (hard(rephrased), ENGLISH, 0.5),
        "CLINC150": (hard(intents), ENGLISH, 0.25),
    }
    items, found = {}, {}
    for name, (some, encoder, weight) in sources.items():
        judge, at = Judge.untrained(encoder), Numbered.of(some)
        found[name] = describe(at.texts, judge.vectors(at.texts), at.first, at.second, judge.encoder)
        labels = np.array([not pair.duplicate for pair in some], np.intp)
        items[name] = Items(found[name].values, labels, weight * SAMPLE / np.bincount(labels)[labels])

    def fit(without: str = "") -> weights.Weights:
        return weights.fit(weights.joined([items[name] for name in items if name != without]), NAMES, [NAMES])

    def score(chosen: weights.Weights, name: str) -> float:
        said = bounded(Classifier.weighing(chosen, NAMES)(items[name].values)[:, 0], found[name]) < 0.5
        return float(np.average(said == items[name].labels, weights=items[name].weight) * 100)

    chosen = fit()
    if arguments.write:
        weights.write(DEFAULTS, chosen)
    return [
        ["balanced accuracy", "fitted on all", "left out"],
        *([n, score(chosen, n), score(fit(n), n)] for n in items),
    ]


def untrained(arguments: Namespace) -> list:
    rows = [["accuracy", "cosine, threshold from valid", "answerpick"]]
    for name, encoder in (("quora", ENGLISH), ("bq", MULTILINGUAL)):
        results = []
        for some in (pairs(arguments.data, name, "valid"), measured(arguments, name)):
            at = Numbered.of(some)
            vectors = models.required_encoder(encoder).questions(at.texts)
            said = (vectors[at.first] * vectors[at.second]).sum(axis=1) >= np.linspace(0, 1, 101)[:, None]
            results.append((said == [pair.duplicate for pair in some]).mean(axis=1) * 100)
        rows.append([name, float(results[1][results[0].argmax()]), accuracy(measured(arguments, name))])
    return rows


def learned(name: str, arguments: Namespace) -> list:
    folder = harness.new_folder(f"duplicates-{name}")
    seconds = harness.timed(duplicates.learn, pairs(arguments.data, name, "train"), folder)
    return [["seconds", "accuracy"], [seconds, accuracy(measured(arguments, name), folder)]]


def by_difficulty(arguments: Namespace) -> list:
    """Each network is trained and measured on BQ's duplicates, with its own negatives or with mined ones."""
    splits = [pairs(arguments.data, "bq", "train"), pairs(arguments.data, "bq", "valid"), measured(arguments, "bq")]
    encoder, rows = models.required_encoder(MULTILINGUAL), {name: [name] for name in PUBLISHED}
    for difficulty in (*DIFFICULTIES, None):
        train, valid, test = (
            with_negatives([pair for pair in some if pair.duplicate], difficulty, encoder) if difficulty else some
            for some in splits
        )
        data = Pairs.of(train, random.Random(0).sample(valid, 1_000))
        for name, (preset, options) in PUBLISHED.items():
            folder = harness.new_folder("duplicates-table")
            neural.train(preset, data, folder, minutes=TABLE_SECONDS / 60, **options)
            scores = models.load_pair_scorer(str(folder)).scores([(pair.a, pair.b) for pair in test])
            rows[name].append(float(np.mean((scores > 0) == [pair.duplicate for pair in test]) * 100))
    return [["accuracy", *DIFFICULTIES, "BQ's own"], *rows.values()]


def trained(preset: str, options: dict, arguments: Namespace) -> list:
    folder, files = harness.new_folder(preset), {split: arguments.data / "bq" / f for split, f in FILES["bq"].items()}
    seconds = harness.timed(partial(neural.train, preset, files["train"], folder, valid=files["valid"], **options))
    return [["preset", "seconds", "accuracy"], [preset, seconds, accuracy(measured(arguments, "bq"), folder)]]


def combined(arguments: Namespace) -> list:
    """The networks as signals. They trained on the training pairs, so their worth is learned on the others."""
    folder, given = harness.new_folder("duplicates-best"), [pairs(arguments.data, "bq", s) for s in ("train", "valid")]
    signals = [str(harness.WORK / "models" / name) for name in ("pair-transformer", BEST_NETWORK[0])]
    seconds = harness.timed(partial(duplicates.learn, given[0] + given[1], folder, signals=signals))
    return [["seconds", "accuracy"], [seconds, accuracy(pairs(arguments.data, "bq", "test"), folder)]]


def grouping(arguments: Namespace) -> list:
    """Precision and recall are over the labelled test pairs, since no other pair has a label."""
    from sentence_transformers import SentenceTransformer, util

    test = measured(arguments, "quora")
    others = (text for split in FILES["quora"] for p in pairs(arguments.data, "quora", split) for text in (p.a, p.b))
    texts = list(dict.fromkeys([*Numbered.of(test).texts, *others]))[:LISTED]
    random.Random(0).shuffle(texts)
    place_of = {text: place for place, text in enumerate(texts)}
    labels = {frozenset((place_of[p.a], place_of[p.b])): p.duplicate for p in test if p.a != p.b}

    file, out = harness.WORK / "questions.txt", harness.WORK / "groups.json"
    file.write_text("\0".join(texts), encoding="utf-8")
    program = (
        "import json, pathlib, sys; from answerpick import duplicates; a, b = map(pathlib.Path, sys.argv[1:]); "
        "b.write_text(json.dumps(duplicates.groups(a.read_text(encoding='utf-8').split('\\0'))))"
    )
    seconds, peak = harness.metered([sys.executable, "-c", program, file, out])
    joined = (frozenset(pair) for group in json.loads(out.read_text()) for pair in combinations(group, 2))
    ours = [labels[pair] for pair in joined if pair in labels]

    network, start = SentenceTransformer(ENGLISH, device="cpu"), time.perf_counter()
    mined = util.paraphrase_mining(network, texts)
    peer_seconds = time.perf_counter() - start
    theirs = np.array([labels[pair] for _, *places in mined if (pair := frozenset(places)) in labels])
    true = theirs.cumsum()
    as_precise = true[true / np.arange(1, len(true) + 1) >= np.mean(ours)].max(initial=0)
    return [
        [f"{len(texts):,} questions", "seconds", "peak MB", "precision", "true pairs"],
        ["answerpick", seconds, peak, float(np.mean(ours) * 100), sum(ours)],
        ["paraphrase mining, cut at that precision", peer_seconds, "", "", int(as_precise)],
        ["ratio", peer_seconds / seconds, "", "", ""],
    ]


STEPS = {
    "defaults": defaults,
    "untrained": untrained,
    "learn-quora": partial(learned, "quora"),
    "learn-bq": partial(learned, "bq"),
    "difficulty": by_difficulty,
    "network": partial(trained, *BEST_NETWORK),
    "transformer": partial(trained, "pair-transformer", {"minutes": TRANSFORMER_MINUTES}),
    "combined": combined,
    "groups": grouping,
}

if __name__ == "__main__":
    harness.run_steps("duplicates", __doc__, STEPS)
