"""The next reply, on ubuntu-irc: recall, the presets at an equal budget, speed, and memory at a million rows."""

import csv
import gzip
import itertools
import time
from argparse import Namespace
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from answerpick import Entry, neural, replies
from answerpick.baselines.tfidf import TfIdf
from answerpick.matching.classes import Classifier, Items
from answerpick.neural.data import Corpus
from answerpick.posts import Conversation, Message, Thread
from answerpick.progress import silent
from answerpick.replies.features import NAMES, describe
from answerpick.replies.judge import DEFAULTS
from answerpick.replies.ranking import recalls, with_rivals
from answerpick.replies.reading import Reader
from answerpick.runtime import models
from answerpick.runtime.models import ENGLISH, MULTILINGUAL
from benchmarks import harness, sets, weights
from benchmarks.threads import split as forum_split

SHOWN = ("recall@1 in 10", "recall@2 in 10", "recall@5 in 10", "recall@1 in 2")
PRESETS = [name for name in neural.PRESETS if name.startswith("dual-")]
# Shorter texts and smaller batches than the presets', or the dearest would take only a few dozen steps.
TABLE = {"minutes": 1.5, "max_tokens": 48, "batch": 64, "epochs": 100}
BEST_PRESET = ("dual-gru", TABLE | {"minutes": 5, "batch": 128, "scale": 10, "token_dropout": 0.1, "dropout": 0.2})
TRANSFORMER = {"minutes": 14, "epochs": 2, "mined": 0, "max_tokens": 64, "rate": 1.5e-4, "batch": 64}
BANK, ROWS = 30_000, 1_000_000


def file_of(data: Path, split: str) -> Path:
    return data / f"ubuntu-irc/{split}.csv.gz"


@cache
def split(data: Path, name: str) -> list[Conversation]:
    return list(replies.read_conversations(file_of(data, name)))


def measured(arguments: Namespace) -> list[Conversation]:
    return split(arguments.data, "valid" if arguments.valid else "test")


def cells(found: dict) -> list[str]:
    return [str(found[name]) for name in SHOWN]


def defaults(arguments: Namespace, size: int = 1_000) -> list:
    """Chat, forum and question-answer pairs count about alike, so that no one manner of talking decides."""
    data = arguments.data

    def answered(chosen: sets.Set) -> list[Conversation]:
        answers = {entry.id: entry.answer[:300] for entry in chosen.entries}
        return [
            Conversation([Message("user", e.question)], [answers[e.ids[0]]], [0]) for e in chosen.valid[: size // 2]
        ]

    def exchanges(thread: Thread) -> list[Conversation]:
        messages = [Message("user", thread.question)]
        for comment in thread.comments[:3]:
            if comment.text and comment.author != thread.author and comment.label != "bad":
                return [Conversation(messages, [comment.text[:300]], [0])]
        return []

    sources = {
        "ubuntu-irc": (split(data, "valid"), ENGLISH, 4),
        "SemEval-2015": (with_rivals([c for t in forum_split(data, "train")[:size] for c in exchanges(t)]), ENGLISH, 1),
        "InsuranceQA": (with_rivals(answered(sets.insuranceqa(data))), ENGLISH, 1),
        "InsuranceQA in Chinese": (with_rivals(answered(sets.insuranceqa_zh(data))), MULTILINGUAL, 1),
    }
    items = {}
    for name, (given, encoder, weight) in sources.items():
        reader = Reader(models.required_encoder(encoder), None)
        values = [
            describe(
                reader.context(each),
                list(map(reader.text, each.candidates)),
                reader.vectors(each.candidates, passage=True),
                reader.encoder.unrelated,
            )[0]
            for each in given
        ]
        labels = np.array([place not in each.right for each in given for place in range(len(each.candidates))], np.intp)
        items[name] = Items(np.vstack(values), labels, np.full(len(labels), weight * size / len(given)))

    def fit(without: str = "") -> weights.Weights:
        return weights.fit(weights.joined([items[name] for name in items if name != without]), NAMES, [NAMES])

    def score(chosen: weights.Weights, name: str) -> float:
        scores = Classifier.weighing(chosen, NAMES)(items[name].values)[:, 0].reshape(-1, 10)
        return recalls(sources[name][0], list(scores))[SHOWN[0]].value * 100

    chosen = fit()
    if arguments.write:
        weights.write(DEFAULTS, chosen)
    return [
        [SHOWN[0], "fitted on all", "left out"],
        *([name, score(chosen, name), score(fit(name), name)] for name in items),
    ]


def untrained(arguments: Namespace) -> list:
    given, train = measured(arguments), split(arguments.data, "train")
    tfidf = TfIdf([text for each in train if each.right for text in (each.transcript, *each.candidates)])
    by_words = [np.array(tfidf.scores(" ".join(m.content for m in each.messages), each.candidates)) for each in given]
    return [["", *SHOWN], ["TF-IDF", *cells(recalls(given, by_words))], ["answerpick", *cells(replies.evaluate(given))]]


def learned(arguments: Namespace, signals: tuple[str, ...] = ()) -> list:
    """A signal trained on the training split, so its worth is learned on the validation split."""
    folder, names = (
        harness.new_folder("replies-best" if signals else "replies"),
        ["train", "valid"][: 1 + bool(signals)],
    )
    given = itertools.chain.from_iterable(replies.read_conversations(file_of(arguments.data, name)) for name in names)
    folders = [str(harness.WORK / "models" / name) for name in signals]
    seconds = harness.timed(partial(replies.learn, given, folder, signals=folders))
    return [["seconds", *SHOWN], [seconds, *cells(replies.evaluate(measured(arguments), model=folder))]]


def trained(preset: str, options: dict, arguments: Namespace) -> list:
    folder, (train, valid) = harness.new_folder(preset), (file_of(arguments.data, name) for name in ("train", "valid"))
    seconds = harness.timed(partial(neural.train, preset, train, folder, valid=valid, **options))
    return [["", "seconds", *SHOWN], [preset, seconds, *cells(replies.evaluate(measured(arguments), model=folder))]]


def table(arguments: Namespace) -> list:
    runs = [trained(preset, TABLE, arguments) for preset in PRESETS]
    return [runs[0][0], *(run[1] for run in runs)]


def speed(arguments: Namespace, repeats: int = 5, size: int = 12) -> list:
    """Conversations arrive a turn at a time, as in a chat, or whole. The peer encodes the end of each, and scans."""
    import faiss

    from benchmarks import peers

    bank = list(dict.fromkeys(text for each in split(arguments.data, "train") for text in each.candidates))[:BANK]
    encode, index = peers.sentence_transformers(ENGLISH), faiss.IndexHNSWFlat(384, 32, faiss.METRIC_INNER_PRODUCT)
    index.add(peers.shared_vectors("replies", ENGLISH, bank))
    unseen = iter({each.messages[0]: each.messages for each in reversed(measured(arguments))}.values())
    rows = [["ms a suggestion", "answerpick", "sentence-transformers", "ratio"]]
    with harness.knowledge_base("replies", [Entry(str(n), [], text) for n, text in enumerate(bank)]) as kb:
        for name, model in (("untrained", None), ("learned", harness.WORK / "models/replies")):
            for manner in ("turn by turn", "whole, never seen"):
                parts = [list(itertools.islice(unseen, size)) for _ in range(repeats + 1)]
                if manner == "turn by turn":
                    parts = [
                        [m[:n] for m in part for n in range(1, len(m) + 1) if m[n - 1].role == "user"] for part in parts
                    ]
                times = []
                for part in parts:
                    start = time.perf_counter()
                    for messages in part:
                        replies.suggest(kb, messages, model=model)
                    middle = time.perf_counter()
                    for messages in part:
                        index.search(encode([Conversation(messages).transcript]), 3)
                    times.append(np.diff([start, middle, time.perf_counter()]) * 1000 / len(part))
                ours, peer = np.median(times[1:], axis=0).tolist()
                rows.append([f"{name}, {manner}", ours, peer, peer / ours])
    return rows


def step_speed(arguments: Namespace, repeats: int = 2) -> list:
    """Whole steps on the same batches. The plain one pads both sides to 160 tokens, in float32."""
    import torch

    from answerpick.neural.reply_networks import ReplyEncoder
    from answerpick.neural.selection import Selection
    from benchmarks.plain import plain_reply_vectors

    corpus, draw = Corpus.of_conversations(split(arguments.data, "train")), np.random.default_rng(0)

    def row(preset: str) -> list:
        recipe = neural.PRESETS[preset][1].changed({"keep_end": True})
        network = ReplyEncoder(recipe, corpus.texts())
        task, optimiser = (
            Selection(network, recipe, corpus, silent),
            torch.optim.AdamW(network.parameters(), fused=True),
        )

        def plain_loss() -> torch.Tensor:
            some = [corpus.train[place] for place in draw.choice(len(corpus.train), recipe.batch)]
            sides = [each.question for each in some], [corpus.answers[each.right[0]] for each in some]
            x, y = (plain_reply_vectors(network, network.tokenize(texts, False), 160) for texts in sides)
            return torch.nn.functional.cross_entropy(x * network.scorer @ y.T, torch.arange(len(some)))

        def step(loss: Callable, _: int) -> None:
            optimiser.zero_grad()
            loss().backward()
            optimiser.step()

        losses = lambda: task.loss(draw.choice(task.size, recipe.batch, replace=False), draw), plain_loss
        fast, plain = harness.alternating([partial(step, loss) for loss in losses], repeats)
        return [preset, recipe.batch / fast, recipe.batch / plain, plain / fast]

    recurrent = [preset for preset in PRESETS if neural.PRESETS[preset][1].cell != "none"]
    return [["pairs a second", "answerpick", "plain", "ratio"], *map(row, recurrent)]


def memory(arguments: Namespace) -> list:
    """The training rows are repeated to the real corpus's count and length, each made different by a number."""
    file, folder = harness.WORK / "million.csv", harness.new_folder("replies-million")
    with gzip.open(file_of(arguments.data, "train"), "rt", encoding="utf-8", newline="") as source:
        header, *rows = csv.reader(source)
    with file.open("w", encoding="utf-8", newline="") as target:
        made = (
            [f"{c.removesuffix(' __eot__ ')} {n} __eot__ ", f"{n} {r}", label]
            for n, (c, r, label) in enumerate(itertools.cycle(rows))
        )
        csv.writer(target).writerows(itertools.chain([header], itertools.islice(made, ROWS)))
    command = [harness.COMMAND, "train", "dual-lstm", file, "--out", folder, "--minutes", 0.3, "--set", "loss=binary"]
    result = [["rows", "file MB", "seconds", "peak MB"], [ROWS, file.stat().st_size / 1e6, *harness.metered(command)]]
    file.unlink()
    return result


STEPS = {
    "defaults": defaults,
    "untrained": untrained,
    "learn": learned,
    "table": table,
    "preset": partial(trained, *BEST_PRESET),
    "transformer": partial(trained, "transformer", TRANSFORMER),
    "combined": partial(learned, signals=("transformer",)),
    "speed": speed,
    "step-speed": step_speed,
    "memory": memory,
}

if __name__ == "__main__":
    harness.run_steps("replies", __doc__, STEPS)
