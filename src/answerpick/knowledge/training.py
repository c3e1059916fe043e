"""Fits a knowledge base's model: asks every labelled question once, and hands the lists to the learning routine."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from answerpick.candidates import Flags, Floats, Ints
from answerpick.knowledge import lessons
from answerpick.knowledge.advisers import Advisers
from answerpick.knowledge.asking import Answerer
from answerpick.knowledge.lessons import Question
from answerpick.knowledge.model import Familiar, Lessons, Model, feature_names
from answerpick.matching import learning
from answerpick.matching.affinity import AffinityStage, Pairs
from answerpick.matching.cues import CuesStage
from answerpick.matching.descent import padded
from answerpick.matching.fitting import Lists
from answerpick.matching.head import HeadStage, Text
from answerpick.matching.learning import FOLDS, Outcomes, Stage
from answerpick.matching.ranker import default_ranker
from answerpick.progress import Progress
from answerpick.search.index import Index

FEWEST_QUESTIONS = 40
# The share of questions that confidence expects to be out of scope; and the least, where examples can show it.
_OUT_OF_SCOPE, _LEAST_OUT_OF_SCOPE = 0.1, 0.05
# A cross-encoder costs a hundred times the rest, so the ranker is fitted on a sample.
_MOST_RERANKED = 2_500


@dataclass(frozen=True, slots=True)
class Trained:
    """A new model, and how the old and the new did on the held-out `questions`, which `weight` balances."""

    model: Model
    questions: Sequence[Question]
    weight: Floats
    old: Outcomes
    new: Outcomes


@dataclass(frozen=True, slots=True)
class _List:
    """One question's familiar candidates."""

    values: Floats
    right: Flags
    entries: Ints
    base: Floats
    pairs: Pairs


def train(
    answerer: Answerer,
    questions: Sequence[Question],
    advisers: Advisers,
    random: np.random.Generator,
    progress: Progress,
) -> Trained | None:
    """None if too few of the questions can teach anything."""
    index = answerer.index
    familiar = lessons.familiar_entries(index, questions)
    # A network scores its own training questions too well, so the ranker must not learn its worth from those.
    seen = {key for encoder in (answerer.encoder, *advisers.encoders) if encoder for key in encoder.trained_on()}
    judged = np.array([question.query.wording not in seen for question in questions])
    if advisers.reranker:
        judged[random.permutation(judged.nonzero()[0])[_MOST_RERANKED:]] = False
    views = [
        index.without(np.array([q.row for q in questions if q.fold == f and q.row >= 0], np.intp)) for f in range(FOLDS)
    ]
    asked = []
    for done, (question, is_judged) in enumerate(zip(questions, judged.tolist(), strict=True), 1):
        view = replace(answerer, index=views[question.fold]) if question.row >= 0 else answerer
        asked.append(_ask(view, question, familiar, advisers, is_judged))
        progress("Searching", done, len(questions))
    olds, defaults, lists = zip(*asked, strict=True)

    places = np.array([place for place, each in enumerate(lists) if each], np.intp)
    taught = [lists[place] for place in places]
    if sum(lists[place].right.any() for place in places[judged[places]]) < FEWEST_QUESTIONS * 0.75:
        return None
    teaching = [questions[place] for place in places]
    weight = _weights(questions)
    stacked = Lists.of([(each.values, each.right) for each in taught], weight[places])
    entries = padded([each.entries for each in taught], -1)
    pairs, base = Pairs.stack([each.pairs for each in taught]), padded([each.base for each in taught])
    stages: list[Stage] = [
        AffinityStage(pairs, base, entries, stacked.right),
        CuesStage(pairs, base, stacked.present, stacked.right),
    ]
    if lessons.has_head(familiar):
        stages.append(_head_stage(index, familiar, questions, places, entries))
    names = feature_names(advisers, with_head=lessons.has_head(familiar))
    start = default_ranker(vectors=answerer.encoder is not None, names=names)
    folds = np.array([question.fold for question in teaching])
    fitted = learning.learn(stacked, folds, judged[places], stages, start, random, progress)

    # Where the new model does not apply, the default ranker answers.
    old, new = (Outcomes(*map(np.array, zip(*outcomes, strict=True))) for outcomes in (olds, defaults))
    new.right[places[judged[places]]] = fitted.held_out.right
    new.confidence[places[judged[places]]] = fitted.held_out.confidence
    keys = np.array([question.key(index) for question in questions], np.uint64)
    if answerer.model:
        old = answerer.model.lessons.recall(keys, old)
    order = keys.argsort(kind="stable")
    learned = Lessons(keys[order], new.right[order], new.confidence[order].astype(np.float32))
    affinity, cues, *head = fitted.stages
    model = Model(
        fitted.ranker.order, fitted.ranker.trust, familiar, learned, affinity, cues, head[0] if head else None, advisers
    )
    return Trained(
        model, [q for q, kept in zip(questions, judged, strict=True) if kept], weight[judged], old[judged], new[judged]
    )


def _ask(
    answerer: Answerer, question: Question, familiar: Familiar, advisers: Advisers, is_judged: bool
) -> tuple[tuple[bool, float], tuple[bool, float], _List | None]:
    """The outcomes under the model in force and under the default ranker, and the list if a model would apply."""
    index, allowed = answerer.index, answerer.index.alive
    answers = index.answer_keys[list(question.right)]
    if question.origin == "made":
        others = ~(index.answer_keys[:, None] == answers).any(axis=1).repeat(index.row_counts)
        allowed = others if allowed is None else others & allowed
        if not allowed.any():
            return (False, 0.0), (False, 0.0), None
    plain = answerer.first_ranking(question.query, allowed)
    found, features = plain.found, plain.features
    right = (found.answer_keys[:, None] == answers).any(axis=1)
    old, default = ((bool(right[part.order[0]]), part.confidence[0]) for part in (answerer.refined(plain), plain))
    known = familiar.among(found, features)
    if not plain.is_open_to(known):
        return old, default, None
    # Entries with one answer do not compete, so the best of each stands for the rest.
    keys = found.answer_keys.tolist()
    chosen = np.sort(list({keys[place]: place for place in reversed(plain.order) if known[place]}.values()))
    opinions: Floats = np.zeros((len(chosen), len(advisers.names)), np.float32)
    if is_judged:
        opinions = advisers.opinions(index, question.query, found, features, plain.scores, chosen)
    values = np.hstack([features.values[chosen], opinions])
    pairs = Pairs.of(question.query, found, features, chosen)
    return old, default, _List(values, right[chosen], found.entries[chosen], plain.scores[chosen], pairs)


def _head_stage(
    index: Index, familiar: Familiar, questions: Sequence[Question], places: Ints, entries: Ints
) -> HeadStage:
    """The head also learns from first phrasings, and from questions that gave the ranker no list."""
    class_of = np.where(np.isin(index.digests, familiar.digests), familiar.digests.searchsorted(index.digests), -1)
    listed = set(places.tolist())
    every = [questions[place] for place in places]
    every += [question for place, question in enumerate(questions) if place not in listed and question.in_scope]
    every += [q for q in lessons.from_phrasings(index, first=True) if class_of[q.right[0]] >= 0]
    marks = np.zeros((len(every), len(familiar.digests) + 1), np.bool_)  # The last column takes unfamiliar entries.
    for place, question in enumerate(every):
        marks[place, class_of[list(question.right)]] = True
    in_scope = np.array([question.in_scope for question in every])[:, None]
    texts = Text.stack([Text.of(question.query) for question in every])
    return HeadStage(texts, marks[:, :-1] & in_scope, class_of[entries].clip(0), marks[:, :-1] & ~in_scope)


def _weights(questions: Sequence[Question]) -> Floats:
    """Examples show what is really asked, so as they grow in number they outweigh phrasings and made questions."""
    kinds = [(question.origin == "example", question.in_scope) for question in questions]
    count = Counter(kinds)
    inside, outside = count[True, True], count[True, False]
    out_of_scope = (
        max(_LEAST_OUT_OF_SCOPE, outside / (inside + outside)) if inside >= FEWEST_QUESTIONS else _OUT_OF_SCOPE
    )
    shares = {}
    for in_scope, total in ((True, 1 - out_of_scope), (False, out_of_scope)):
        real, other = count[True, in_scope], count[False, in_scope]
        trusted = real / (real + min(other, 300 if in_scope else 50) or 1)
        shares[True, in_scope], shares[False, in_scope] = total * trusted, total * (1 - trusted)
    return np.array([shares[kind] / count[kind] for kind in kinds], np.float32)
