"""`rank` and `evaluate`: given candidates, scored."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from answerpick.candidates import Floats
from answerpick.errors import InputError
from answerpick.evaluation.intervals import Estimate, estimate
from answerpick.formats.conversations import exchanges
from answerpick.posts import Conversation, Message, checked_records
from answerpick.progress import Progress, silent
from answerpick.records import FileName
from answerpick.replies.judge import Judge
from answerpick.runtime import models

POOL = 10
_AT_ONCE = 200


def rank(messages: Iterable[Message], candidates: Iterable[str], *, model: FileName | None = None) -> list[float]:
    """A score from 0 to 1 for each candidate, in their order. Messages may be given as `{"role", "content"}`."""
    return next(scored([Conversation(messages, candidates)], model=model))  # type: ignore[arg-type]


def scored(
    conversations: Sequence[Conversation], *, model: FileName | None = None, progress: Progress = silent
) -> Iterator[list[float]]:
    """`rank` for many. With no model, each conversation's language chooses its encoder."""
    chosen = None if model is None else Judge.load(model)
    for start in range(0, len(conversations), _AT_ONCE):
        batch = conversations[start : start + _AT_ONCE]
        names = ["" if chosen else models.default_for([c.transcript[-200:] + " ".join(c.candidates)]) for c in batch]
        by_name = {name: chosen or Judge.untrained(models.required_encoder(name)) for name in set(names)}
        judges = [by_name[name] for name in names]
        for reader in {judge.reader for judge in judges if judge.classifier}:
            own = [each for each, judge in zip(batch, judges, strict=True) if judge.reader is reader]
            reader.prepare(own, silent)
            reader.vectors([text for each in own for text in each.candidates], passage=True)
        for each, judge in zip(batch, judges, strict=True):
            scores = judge.probabilities(each).tolist() if each.candidates else []
            yield [
                float(f"{score:.5g}") * bool(text.strip()) for score, text in zip(scores, each.candidates, strict=True)
            ]
        progress("Ranking", start + len(batch), len(conversations))


def evaluate(
    conversations: Iterable[Conversation], *, model: FileName | None = None, progress: Progress = silent
) -> dict[str, Estimate]:
    """recall@k in n. A reply that has no rivals is ranked among nine of the other replies, drawn with a fixed seed."""
    given = with_rivals(
        [c for c in exchanges(checked_records(conversations, Conversation, "conversations")) if c.right]
    )
    return recalls(given, list(map(np.array, scored(given, model=model, progress=progress))))


def with_rivals(conversations: Sequence[Conversation], seed: int = 0) -> list[Conversation]:
    replies = list(dict.fromkeys(c.candidates[place] for c in conversations for place in c.right or ()))
    if not conversations or (len(replies) < 2 and any(len(c.right or ()) == len(c.candidates) for c in conversations)):
        raise InputError("There are too few replies. Give conversations in which the assistant answers the user.")
    draw, result = random.Random(seed), []
    for each in conversations:
        if len(each.right or ()) == len(each.candidates):
            drawn = [text for text in draw.sample(replies, min(POOL, len(replies))) if text not in each.candidates]
            each = replace(each, candidates=[*each.candidates, *drawn[: POOL - 1]])
        result.append(each)
    return result


def recalls(conversations: Sequence[Conversation], scores: Sequence[Floats]) -> dict[str, Estimate]:
    """How often a right reply is among the first k. A tie counts against it. "In 2" is against the first wrong one."""
    found: dict[str, list[bool]] = {}
    sizes = {len(each.candidates) for each in conversations}
    size = sizes.pop() if len(sizes) == 1 else "all"
    for each, values in zip(conversations, scores, strict=True):
        right = list(each.right or ())
        ahead = np.delete(values, right) >= values[right].max()
        for k in (1, 2, 5):
            if k == 1 or size == "all" or k < int(size):
                found.setdefault(f"recall@{k} in {size}", []).append(int(ahead.sum()) < k)
        if size != 2:
            found.setdefault("recall@1 in 2", []).append(not ahead[:1].any())
    return {name: mean for name, values in found.items() if (mean := estimate(values))}
