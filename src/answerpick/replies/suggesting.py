"""`suggest`: a conversation against a knowledge base of approved replies."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from answerpick.errors import InputError
from answerpick.knowledge.asking import check_request
from answerpick.knowledge.base import KnowledgeBase
from answerpick.posts import Conversation, Message
from answerpick.records import FileName, Filter
from answerpick.replies.judge import Judge
from answerpick.replies.reading import WINDOW
from answerpick.search.hybrid import Search
from answerpick.search.query import can_encode, query_of
from answerpick.search.texts import units
from answerpick.text.terms import wording_of

# A reply drawn at random gets about a tenth.
_LEAST_CHANCE = 0.25
# A reply with a smaller share of the best one's odds is only on the same subject.
_LEAST_OF_BEST = 0.05
# Of two replies this alike, only the better is offered.
_ALIKE = 0.85
_WORDS_SEARCHED = 300
_CANDIDATES = 12


@dataclass(frozen=True, slots=True)
class Suggestion:
    """The replies that fit share the `confidence` among them, and with the chance that none does."""

    id: str
    text: str
    confidence: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def suggest(
    bank: KnowledgeBase,
    messages: Iterable[Message],
    *,
    top: int = 3,
    where: Filter | None = None,
    model: FileName | None = None,
) -> list[Suggestion]:
    """Up to `top` different replies from the bank, best first; none if none fits.

    An entry's reply is its answer, or its first phrasing if it has none. Other phrasings say when the reply applies.
    """
    check_request(top, where)
    conversation, answerer = Conversation(messages), bank.answerer()  # type: ignore[arg-type]
    index, encoder, allowed = answerer.index, answerer.encoder, answerer.index.allowed(where)
    if not index.rows or (allowed is not None and not allowed.any()):
        return []
    if encoder is None:
        raise InputError("Suggesting replies needs an encoder. Import the bank with --encoder auto.")
    judge = Judge.untrained(encoder) if model is None else Judge.load(model)
    if judge.reader.encoder.fingerprint != encoder.fingerprint:
        raise InputError(
            f"This model reads another encoder's vectors. Import the bank with --encoder {judge.encoder_name}"
        )
    last = conversation.messages[-1].content[-_WORDS_SEARCHED:]
    if not can_encode(encoder, last):
        return []

    context = judge.reader.context(conversation) if judge.classifier else None
    vector = context.vector if context else judge.signals[0].vector(conversation)
    entries = Search(index, query_of(last, vector), allowed, encoder).order(_CANDIDATES)
    records, sizes = list(map(index.record, entries.tolist())), index.take("row_counts", entries)
    vectors = units(index.vectors(index.rows_of(entries)))
    cosines, starts = vectors @ vector, (sizes.cumsum() - sizes).tolist()
    nearest = [int(cosines[start : start + size].argmax()) for start, size in zip(starts, sizes.tolist(), strict=True)]
    vectors = vectors[np.add(starts, nearest)]
    texts = [rows[row] or answer for (_, answer, _, rows), row in zip(records, nearest, strict=True)]
    chances = judge.probabilities(replace(conversation, candidates=texts), vectors, context)

    sent = {
        wording_of(message.content) for message in conversation.messages[-2 * WINDOW :] if message.role == "assistant"
    }
    likeness = (vectors @ vectors.T - encoder.unrelated) / (1 - encoder.unrelated)
    odds = [chance / max(1 - chance, 1e-6) for chance in chances.tolist()]
    chosen: dict[int, tuple[str, str]] = {}
    for place in np.argsort(-chances, kind="stable").tolist():
        if chances[place] < _LEAST_CHANCE or odds[place] < _LEAST_OF_BEST * odds[next(iter(chosen), place)]:
            break
        id, answer, _, rows = records[place]
        text = answer if answer.strip() else rows[0]
        if wording_of(text) not in sent and all(likeness[place, other] < _ALIKE for other in chosen):
            chosen[place] = id, text
            sent.add(wording_of(text))
    total = 1 + sum(odds[place] for place in chosen)
    return [Suggestion(*reply, round(odds[place] / total, 4)) for place, reply in chosen.items()][:top]
