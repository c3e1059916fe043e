"""Turns the log into work for editors: questions that went unanswered or were disputed, grouped by meaning."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from answerpick import duplicates
from answerpick.errors import ModelError
from answerpick.knowledge.desk import best_for
from answerpick.records import Filter, Hit
from answerpick.runtime.models import ENGLISH, default_for
from answerpick.server.service import Service

_MOST_READ, _MOST_SHOWN = 1_000, 200
_SUGGESTIONS = 3
# Questions that one entry would answer need not be duplicates, and an editor can untick a stray.
_ALIKE = 0.3


@dataclass(slots=True)
class Waiting:
    """A question that was `declined` so many times, and whose answer was `disputed` so many. `where` was its filter."""

    question: str
    where: Filter
    declined: int = 0
    disputed: int = 0
    wrong: list[str] = field(default_factory=list)

    @property
    def times(self) -> int:
        return self.declined + self.disputed


@dataclass(frozen=True, slots=True)
class Suggested:
    id: str
    question: str
    answer: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Group:
    """`entries` are the nearest to the first, and commonest, of the questions."""

    times: int
    questions: list[Waiting]
    entries: list[Suggested]


@dataclass(frozen=True, slots=True)
class Confirmed:
    """Askers said so many `times` that this entry answers this question."""

    question: str
    times: int
    entry: Suggested


@dataclass(frozen=True, slots=True)
class Review:
    groups: list[Group]
    confirmed: list[Confirmed]


def review(service: Service) -> Review:
    """Commonest first. A declined question that would now be answered, or was ruled out of scope, needs no review."""
    tallies, ruled_out = service.log.waiting(_MOST_READ), service.examples.out_of_scope()
    entries = {id: stored.entry for id, stored in service.desk.get(list({t.entry for t in tallies})).items()}
    waiting: dict[tuple[str, str], Waiting] = {}
    confirmed: dict[tuple[str, str], int] = defaultdict(int)
    for question, where, event, id, times in tallies:
        if event == "right":
            confirmed[question, id] += times
        elif event == "wrong" or question not in ruled_out:
            item = waiting.setdefault((question, repr(where)), Waiting(question, where))
            if event == "wrong":
                item.disputed += times
                item.wrong += [id] if id in entries else []
            else:
                item.declined += times
    return Review(
        _groups(service, sorted(waiting.values(), key=lambda item: -item.times)),
        [
            Confirmed(question, times, Suggested(id, next(iter(entries[id].questions), ""), entries[id].answer, 1.0))
            for (question, id), times in confirmed.items()
            if id in entries
        ][:_MOST_SHOWN],
    )


def _groups(service: Service, waiting: list[Waiting]) -> list[Group]:
    answerer = replace(service.kb.answerer(), first_phrasings=True)
    items: list[Waiting] = []
    readable: list[str] = []
    nearest: list[list[Suggested]] = []
    for item in waiting:
        asked = answerer.read(item.question)
        result = best_for(answerer, asked, item.where, _SUGGESTIONS)
        if item.disputed or result.decision != "answer":
            items.append(item)
            # Otherwise one stray question in another alphabet would fetch and load a second encoder.
            readable.append(item.question if all(query.vector is not None for query in asked.queries) else "")
            nearest.append([_suggested(hit) for hit in result.hits])
        if len(items) == _MOST_SHOWN:
            break
    if answerer.encoder and answerer.encoder.latin_only and default_for(readable) != ENGLISH:
        # So would a few keywords, which can look like another language.
        readable = [question if default_for([question]) == ENGLISH else "" for question in readable]
    alike = _alike(readable, service.settings.models.get("duplicates"))
    grouped = {place for places in alike for place in places}
    groups = [
        Group(sum(items[place].times for place in places), [items[place] for place in places], nearest[places[0]])
        for places in sorted([*map(sorted, alike), *([place] for place in range(len(items)) if place not in grouped)])
    ]
    return sorted(groups, key=lambda group: -group.times)


def _alike(questions: list[str], model: Path | None) -> list[list[int]]:
    try:
        return duplicates.groups(questions, model=model, threshold=_ALIKE) if any(questions) else []
    except ModelError as error:
        logging.getLogger("answerpick").warning("Review is not grouped. %s", error)
        return []


def _suggested(hit: Hit) -> Suggested:
    return Suggested(hit.id, hit.matched, hit.answer, hit.confidence)
