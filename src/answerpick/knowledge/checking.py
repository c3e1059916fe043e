"""Finds entries that conflict, or that take each other's questions."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from answerpick.knowledge.asking import Answerer
from answerpick.knowledge.lessons import Question, from_phrasings
from answerpick.progress import Progress
from answerpick.search.index import Index

_LIKELY = 0.7


@dataclass(frozen=True, slots=True)
class Clash:
    """The entry `id` has the phrasing `question`, and the entry `other` has another answer.

    - "conflict": `other` has the same phrasing, and no metadata tells them apart.
    - "stolen": the entry's other phrasings lose this one to `other`, so it may be misfiled.
    - "overlap": without the entry, `other` would answer this, so they may be one question.
    """

    kind: Literal["conflict", "stolen", "overlap"]
    id: str
    other: str
    question: str
    confidence: float


def check(answerer: Answerer, progress: Progress) -> list[Clash]:
    """Conflicts first, then the surest. It uses the default ranker, since a learned one has seen these phrasings."""
    index = answerer.index
    questions = from_phrasings(index, first=True) + from_phrasings(index, first=False)
    alike = defaultdict(list)
    for question in questions:
        alike[question.query.wording].append(question)
    clashes = [clash for group in alike.values() for clash in _conflicts(index, group)]
    for done, question in enumerate(questions, 1):
        if len(alike[question.query.wording]) == 1 and (clash := _rival(answerer, question)):
            clashes.append(clash)
        progress("Checking", done, len(questions))
    return sorted(clashes, key=lambda clash: (-clash.confidence, clash.id, clash.other))


def _conflicts(index: Index, group: list[Question]) -> list[Clash]:
    first_with: dict[frozenset[tuple[str, str]], int] = {}
    clashes = []
    for question in group if len(group) > 1 else ():
        entry = question.right[0]
        record = index.record(entry)
        first = first_with.setdefault(frozenset(record.metadata.items()), entry)
        if index.answer_keys[first] != index.answer_keys[entry]:
            clashes.append(Clash("conflict", index.record(first).id, record.id, question.query.text, 1.0))
    return clashes


def _rival(answerer: Answerer, question: Question) -> Clash | None:
    index, entry = answerer.index, question.right[0]
    start, size = index.first_row[entry], index.row_counts[entry]
    alone = np.count_nonzero(~index.passage[start : start + size]) == 1
    allowed = np.ones(len(index.length), np.bool_) if index.alive is None else index.alive.copy()
    allowed[slice(start, start + size) if alone else question.row] = False
    if not allowed.any():
        return None
    part = answerer.first_ranking(question.query, allowed)
    winner, confidence = int(part.found.entries[part.order[0]]), round(part.confidence[0], 4)
    if index.answer_keys[winner] == index.answer_keys[entry] or confidence < _LIKELY:
        return None
    ids = index.record(entry).id, index.record(winner).id
    return Clash("overlap" if alone else "stolen", *ids, question.query.text, confidence)
