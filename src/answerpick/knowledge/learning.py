"""`learn`: fit a model, adopt it only if it is better, and promise an error rate where examples allow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from answerpick.candidates import Flags
from answerpick.errors import InputError, StoreError
from answerpick.evaluation.intervals import Estimate, estimate
from answerpick.knowledge import lessons
from answerpick.knowledge.advisers import Advisers, row_at
from answerpick.knowledge.asking import Answerer
from answerpick.knowledge.edits import listed
from answerpick.knowledge.encoding import encode_missing
from answerpick.knowledge.following import Snapshot
from answerpick.knowledge.labels import with_twins
from answerpick.knowledge.lessons import Question
from answerpick.knowledge.model import Model
from answerpick.knowledge.training import FEWEST_QUESTIONS, Trained, train
from answerpick.knowledge.verdicts import Learning, check_seed
from answerpick.matching import judging
from answerpick.matching.decision import Policy
from answerpick.matching.learning import Outcomes
from answerpick.progress import Progress
from answerpick.records import Example
from answerpick.search.query import query_of
from answerpick.store import Promise, Store
from answerpick.text import terms

_MOST_RESERVED = 3_000


def learn(
    store: Store,
    snapshot: Snapshot,
    examples: Sequence[Example],
    *,
    max_error: float | None,
    advisers: Advisers,
    seed: int,
    progress: Progress,
) -> Learning:
    """Only vectors are written before the end, so an interruption leaves the old model in place."""
    if max_error is not None and not 1e-6 <= max_error < 1:
        raise InputError(f"The greatest error is a share between 0 and 1, such as 0.05, not {max_error}.")
    answerer, random, notes = snapshot.answerer, np.random.default_rng(check_seed(seed)), []
    place_of, unknown = answerer.index.places(id for example in examples for id in example.ids)
    usable = [
        Example(example.question, known)
        for example in examples
        if example.question.strip() and ((known := [id for id in example.ids if id in place_of]) or not example.ids)
    ]
    if unknown or len(usable) < len(examples):
        ids = f" No entry has these ids: {listed(unknown)}." if unknown else ""
        notes.append(
            f"{len(examples) - len(usable):,} of the examples had no question or no known id, and were left out.{ids}"
        )
    teaching, reserved = _reserve(usable, max_error, random)

    readable = lessons.from_examples(answerer, teaching, place_of, progress)
    if len(readable) < len(teaching):
        notes.append(
            f"{len(teaching) - len(readable):,} examples were left out: the encoder cannot read their alphabet."
        )
    questions = lessons.curriculum(answerer.index, readable, random)
    for encoder in advisers.encoders:
        rows = [row_at(answerer.index, row) for row in range(len(answerer.index.length))]
        store.put_vectors(encoder.fingerprint, encode_missing(store, encoder, rows, progress))
    count = sum(question.in_scope for question in questions)
    trained = train(answerer, questions, advisers, random, progress) if count >= FEWEST_QUESTIONS else None
    report = _compare(trained) if trained else Learning(False, _too_little(count))
    body = trained.model.to_bytes() if trained and report.adopted else None

    promise = None
    if max_error is not None:
        # Measured on the model as it will be loaded, with examples that it has never met.
        final = replace(answerer, model=Model.from_bytes(body, advisers.vectors_of)) if body else answerer
        unmet = _unmet(final, reserved, place_of)
        promise, note = _promise(final, with_twins(final.index, unmet, place_of), max_error, progress)
        if not promise and len(unmet) < len(reserved):
            note += " The model in force has learned from these examples: undo it, then learn with --max-error."
        notes += [] if promise else [note]
    if body and not promise and snapshot.change.settings.promise:
        notes.append("The earlier promise about errors was for the old model, and has lapsed.")
    if body or promise:
        _commit(store, snapshot, body, promise)
    return replace(report, promise=promise, unknown_ids=unknown, notes=notes)


def _reserve(
    examples: list[Example], max_error: float | None, random: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Set half of the examples aside for the promise. Copies of a question are one piece of evidence, not many."""
    if max_error is None or len(examples) < 2 * judging.fewest_examples(max_error):
        return examples, []
    keys = [terms.wording_of(example.question) for example in examples]
    distinct = list(dict.fromkeys(keys))
    aside = {distinct[place] for place in random.permutation(len(distinct))[: min(len(distinct) // 2, _MOST_RESERVED)]}
    return (
        [example for example, key in zip(examples, keys, strict=True) if key not in aside],
        list({key: example for example, key in zip(examples, keys, strict=True) if key in aside}.values()),
    )


def _unmet(answerer: Answerer, examples: list[Example], place_of: dict[str, int]) -> list[Example]:
    if answerer.model is None:
        return examples
    met = set(answerer.model.lessons.keys.tolist())
    questions = [Question(query_of(e.question, None), tuple(place_of[id] for id in e.ids), "example") for e in examples]
    return [
        example
        for example, question in zip(examples, questions, strict=True)
        if question.key(answerer.index) not in met
    ]


def _promise(
    answerer: Answerer, examples: list[Example], max_error: float, progress: Progress
) -> tuple[Promise | None, str]:
    fewest = judging.fewest_examples(max_error)
    if len(examples) < fewest:
        return None, (
            f"No promise was made. At most {max_error:.1%} wrong needs {2 * fewest:,} different labelled questions "
            "that are new to the model, and several times as many in practice. Phrasings do not count."
        )
    right, confidence = np.zeros(len(examples), np.bool_), np.zeros(len(examples))
    for place, example in enumerate(examples):
        for hit in answerer.ask(example.question, 1, answerer.index.alive).hits:
            right[place], confidence[place] = hit.id in example.ids, hit.confidence
        progress("Checking the error rate", place + 1, len(examples))
    threshold = judging.safe_threshold(Outcomes(right, confidence), max_error)
    if threshold is None:
        return None, (
            f"No promise was made. The {len(examples):,} questions set aside are too few, or too often missed, to show "
            f"at most {max_error:.1%} wrong. Label more, or allow more errors."
        )
    answered = float((confidence >= threshold).mean())
    return Promise(max_error, threshold, answered, len(examples)), ""


def _compare(trained: Trained) -> Learning:
    """Judge on examples where there are enough, since phrasings are tidier than real questions."""
    in_scope = np.array([question.in_scope for question in trained.questions])
    real = np.array([question.origin == "example" for question in trained.questions])
    used = (
        real
        if (real & in_scope).sum() >= FEWEST_QUESTIONS
        else np.array([q.origin != "made" for q in trained.questions])
    )
    counted = used | ~in_scope
    adopted = judging.is_better(trained.old[counted], trained.new[counted], in_scope[counted], trained.weight[counted])
    verdict = (
        "The new model is better, and is now in use."
        if adopted
        else "The new model is no better, so it was not adopted."
    )
    old, new = (_metrics(each[used], in_scope[used]) for each in (trained.old, trained.new))
    return Learning(adopted, verdict, old, new)


def _metrics(outcomes: Outcomes, in_scope: Flags) -> dict[str, Estimate]:
    answered = outcomes.confidence >= Policy().answer
    scores = {
        "P@1": outcomes.right[in_scope],
        "wrong among the answered": ~outcomes.right[answered],
        "in scope, answered rightly": (answered & outcomes.right)[in_scope],
        "out of scope, declined": ~answered[~in_scope],
    }
    return {name: mean for name, values in scores.items() if (mean := estimate(values.tolist()))}


def _too_little(count: int) -> str:
    return (
        f"There is too little to learn from, so the model is unchanged. It takes {FEWEST_QUESTIONS} examples with a "
        f"right entry, or phrasings beyond each entry's first. There are {count:,}"
        + (
            ", but too many copy a stored phrasing, miss their entry, or were used to train a network in use."
            if count >= FEWEST_QUESTIONS
            else "."
        )
    )


def _commit(store: Store, snapshot: Snapshot, body: bytes | None, promise: Promise | None) -> None:
    with store.writing():
        head, started = store.head(), snapshot.change
        if (head.settings.fingerprint, head.settings.model) != (started.settings.fingerprint, started.settings.model):
            raise StoreError("The encoder or the model changed during learning, so nothing was saved. Learn again.")
        settings = replace(head.settings, promise=promise and replace(promise, stale=head != started))
        if body:
            settings = replace(settings, model=store.put_model(body))
        store.commit("learning", {}, settings)
