"""Accuracy, calibration and cost of `learn`. Run with --valid to choose settings; the default reads the test splits."""

import random
import shutil
import tempfile
import time
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from statistics import fmean, median

import numpy as np

from answerpick import Entry, Example, KnowledgeBase
from answerpick.evaluation.calibration import calibration_error
from answerpick.evaluation.intervals import estimate
from answerpick.evaluation.metrics import ranking_scores
from answerpick.formats.insuranceqa import read_pools
from answerpick.runtime.models import ENGLISH
from benchmarks import harness, sets

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
Rows = list[list[object]]


def main() -> None:
    parser = harness.options(__doc__, 40)
    parser.add_argument("--steps", nargs="+", default=list(STEPS), choices=list(STEPS))
    parser.add_argument("--valid", action="store_true", help="measure on validation splits")
    arguments = parser.parse_args()
    run = harness.Run("learning-valid" if arguments.valid else "learning", arguments)
    for step in arguments.steps:
        harness.show(step, run.step(step, partial(STEPS[step], arguments)))


def insuranceqa(arguments: Namespace, name: str = "insuranceqa", reranker: str | None = None) -> Rows:
    chosen = sets.SETS[name](arguments.data)
    with harness.scratch_copy(name, chosen.entries) as kb:
        rows = teach(kb, chosen.train, reranker) + measure(kb, chosen.valid if arguments.valid else chosen.test)
        if name != "insuranceqa" or reranker:
            return rows
        answerer, right = kb.answerer(), []
        place_of, _ = answerer.index.places(entry.id for entry in chosen.entries)
        pools = read_pools(sets.insuranceqa_file(arguments.data, "valid" if arguments.valid else "test"))
        for example, pool in pools:
            if set(pool) & set(example.ids):
                allowed = np.isin(answerer.index.owner, [place_of[id] for id in pool])
                right.append(answerer.ask(example.question, 1, allowed).hits[0].id in example.ids)
    return [*rows, ["pool 500, answerable", str(estimate(right))], ["pool 500, all", sum(right) / len(pools) * 100]]


def intents(arguments: Namespace, name: str) -> Rows:
    """With no validation split, the held-out P@1 of `learn` itself stands in."""
    chosen = sets.SETS[name](arguments.data)
    with harness.scratch_copy(name, chosen.entries) as kb:
        rows = teach(kb, chosen.train)
        examples = chosen.valid if arguments.valid else chosen.test
        if examples:
            rows += measure(kb, examples)
        if chosen.valid:
            tuned, tested = outcomes(kb, chosen.valid), outcomes(kb, examples)
            # The validation split has far fewer out-of-scope questions than the test split.
            odds = [fmean(~in_scope) / fmean(in_scope) for _, _, in_scope in (tuned, tested)]
            for how, weight in (("as it is", 1), ("weighted to the test's share out of scope", odds[1] / odds[0])):
                weights, grid = np.where(tuned[2], 1, weight), np.arange(0, 1, 0.01)
                threshold = grid[np.argmax([weights @ declining_below(value, *tuned) for value in grid])]
                accuracy = estimate(declining_below(threshold, *tested))
                rows.append([f"all questions, threshold {threshold:.2f} from valid {how}", str(accuracy)])
    return rows


def wikiqa(arguments: Namespace, reranker: str | None = None) -> Rows:
    """The training sentences are the entries. Each pool is shuffled, so position cannot help."""
    pools = sets.wikiqa(arguments.data, "train")
    ids = {sentence: str(n) for n, sentence in enumerate(dict.fromkeys(s for pool in pools.values() for s in pool))}
    examples = [Example(question, [ids[s] for s in pool if pool[s]]) for question, pool in pools.items()]
    tested = sets.wikiqa(arguments.data, "dev" if arguments.valid else "test")

    def mean_average_precision(kb: KnowledgeBase) -> str:
        shuffle, rankings = random.Random(0), []
        for question, pool in tested.items():
            rankings.append([hit.answer for hit in kb.rank(question, shuffle.sample(list(pool), len(pool))).hits])
        labels = [Example(question, [s for s in pool if pool[s]]) for question, pool in tested.items()]
        return str(estimate(ranking_scores(rankings, labels)["MAP"]))

    with harness.scratch_copy("wikiqa", [Entry(id, [], sentence) for sentence, id in ids.items()]) as kb:
        before = mean_average_precision(kb)
        return [
            *teach(kb, examples, reranker),
            ["MAP before", before],
            [f"MAP, {len(tested)} questions", mean_average_precision(kb)],
            ["median ms a question", median(harness.timed(kb.ask, question) for question in tested) * 1e3],
        ]


def live_edits(arguments: Namespace) -> Rows:
    """A fifth of Banking77's intents are added only after learning."""
    chosen = sets.banking77(arguments.data)
    late = random.Random(0).sample(list(chosen.entries), len(chosen.entries) // 5)
    theirs = [example for example in chosen.test if example.ids[0] in {entry.id for entry in late}]
    others = [example for example in chosen.test if example not in theirs]
    with harness.scratch_copy("banking77", chosen.entries) as kb:
        before = [str(estimate(outcomes(kb, examples)[0].tolist())) for examples in (theirs, others)]
        kb.remove(entry.id for entry in late)
        kb.learn()
        kb.add(late)
        after = [str(estimate(outcomes(kb, examples)[0].tolist())) for examples in (theirs, others)]
    return [["P@1 %", "intents added later", "the others"], ["unlearned", *before], ["learned", *after]]


def promise(arguments: Namespace, seeds: int = 20, max_error: float = 0.05) -> Rows:
    """CLINC150's test questions, out-of-scope ones too, are split anew for each seed into examples and a test.

    The knowledge base has 30 of the intents with five phrasings each, so that errors are common enough to matter.
    """
    chosen = sets.clinc150(arguments.data)
    entries = [Entry(entry.id, entry.questions[:5]) for entry in chosen.entries[:30]]
    ids = {entry.id for entry in entries}
    unused = [Example(question, [e.id]) for e in chosen.entries[:30] for question in e.questions[5:]]
    strangers = [Example(each.question) for each in chosen.test if not ids.intersection(each.ids)]
    population = [*unused, *(each for each in chosen.test if ids.intersection(each.ids)), *strangers[::4]]
    errors, promised, answered = [], [], []
    for seed in range(seeds):
        drawn = random.Random(seed).sample(population, len(population))
        with harness.scratch_copy("promise", entries) as kb:
            if made := kb.learn(drawn[:1000], max_error=max_error, seed=seed).promise:
                right, confidence, _ = outcomes(kb, drawn[1000:3000])
                errors.append(fmean(~right[confidence >= made.threshold]))
                promised.append(made.answered)
                answered.append(fmean(confidence >= made.threshold))
    return [
        ["measure", "value"],
        [f"promises made in {seeds} seeds", len(errors)],
        ["promises kept", sum(error <= max_error for error in errors)],
        ["wrong among the answered, mean %", fmean(errors) * 100],
        ["the same, worst %", max(errors) * 100],
        ["share answered, reported %", fmean(promised) * 100],
        ["share answered, found %", fmean(answered) * 100],
    ]


def cost(arguments: Namespace, steps: int = 24, batch: int = 32) -> Rows:
    """`learn` beside one epoch of fine-tuning and re-encoding. Those two are timed on samples and scaled up."""
    import torch
    from sentence_transformers import SentenceTransformer

    chosen = sets.insuranceqa(arguments.data)
    answers = {entry.id: entry.answer for entry in chosen.entries}
    network = SentenceTransformer(ENGLISH, device="cpu")
    optimiser = torch.optim.AdamW(network.parameters(), 2e-5)

    def vectors(texts: list[str]) -> torch.Tensor:
        return network(network.preprocess(texts))["sentence_embedding"]

    def step(number: int) -> None:
        some = chosen.train[number * batch :][:batch]
        with torch.autocast("cpu", torch.bfloat16):
            cosines = vectors([each.question for each in some]) @ vectors([answers[each.ids[0]] for each in some]).T
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(20 * cosines.float(), torch.arange(batch)).backward()
        optimiser.step()

    network.train()
    tuning = median(harness.timed(step, number) for number in range(steps)) * len(chosen.train) / batch
    sample = list(answers.values())[::25]
    encoding = harness.timed(network.to(torch.bfloat16).encode, sample) * len(answers) / len(sample)
    harness.knowledge_base("insuranceqa", chosen.entries).close()
    with tempfile.TemporaryDirectory(dir=harness.WORK) as folder:
        copy = shutil.copy(harness.WORK / "insuranceqa.kb", folder)
        ours, peak = harness.metered([harness.COMMAND, "learn", copy, sets.insuranceqa_file(arguments.data, "train")])
    return [
        ["learn, s", "its peak MB", "fine-tuning, s", "re-encoding, s", "times slower"],
        [ours, peak, tuning, encoding, (tuning + encoding) / ours],
    ]


def teach(kb: KnowledgeBase, examples: Sequence[Example], reranker: str | None = None) -> Rows:
    start = time.perf_counter()
    learning = kb.learn(examples, reranker=reranker)
    held_out = f"{learning.old['P@1'].value * 100:.1f} to {learning.new['P@1'].value * 100:.1f}"
    return [
        ["measure", "value"],
        ["seconds", time.perf_counter() - start],
        ["held out", held_out],
        ["adopted", learning.adopted],
    ]


def measure(kb: KnowledgeBase, examples: Sequence[Example]) -> Rows:
    right, confidence, in_scope = outcomes(kb, examples)
    return [
        ["P@1 % in scope", str(estimate(right[in_scope].tolist()))],
        ["calibration error", f"{calibration_error(confidence, right):.3f}"],
        ["median ms a question", median(harness.timed(kb.ask, each.question) for each in examples[:200]) * 1e3],
    ]


def outcomes(kb: KnowledgeBase, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each best hit is right, its confidence, and whether the question is in scope."""
    hits = [kb.ask(example.question, top=1).hits[0] for example in examples]
    right = [hit.id in example.ids for hit, example in zip(hits, examples, strict=True)]
    return np.array(right), np.array([hit.confidence for hit in hits]), np.array([bool(each.ids) for each in examples])


def declining_below(threshold: float, right: np.ndarray, confidence: np.ndarray, in_scope: np.ndarray) -> list[bool]:
    return np.where(confidence >= threshold, right, ~in_scope).tolist()


STEPS = {
    "insuranceqa": insuranceqa,
    "insuranceqa-zh": partial(insuranceqa, name="insuranceqa-zh"),
    "banking77": partial(intents, name="banking77"),
    "clinc150": partial(intents, name="clinc150"),
    "hint3": partial(intents, name="hint3"),
    "wikiqa": wikiqa,
    "live-edits": live_edits,
    "promise": promise,
    "cost": cost,
    "wikiqa-reranker": partial(wikiqa, reranker=RERANKER),
    "insuranceqa-reranker": partial(insuranceqa, reranker=RERANKER),
}

if __name__ == "__main__":
    main()
