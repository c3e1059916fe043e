"""What each job trains on."""

import hashlib
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, TypeVar

from answerpick.errors import InputError
from answerpick.formats.conversations import exchanges
from answerpick.matching.comments import taught
from answerpick.posts import Conversation, Pair, Thread
from answerpick.records import Entry, Example
from answerpick.search.mining import labels_of

T = TypeVar("T")

_VALID_SHARE, _MOST_VALID = 0.15, 2_000


class Labelled(NamedTuple):
    question: str
    right: tuple[int, ...]  # places among the answers
    wrong: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Corpus:
    """Answers, and questions that name theirs. With `conversations`, those are replies and transcripts."""

    answers: Sequence[str]
    train: Sequence[Labelled]
    valid: Sequence[Labelled]
    conversations: bool = False

    @classmethod
    def of(
        cls, entries: Sequence[Entry], examples: Sequence[Example] = (), valid: Sequence[Example] = (), seed: int = 0
    ) -> "Corpus":
        """Phrasings train beside the examples. An entry with no answer is stood for by its first phrasing.

        With no `valid` examples, some questions are set aside.
        """
        texts = [entry.answer if entry.answer.strip() else entry.questions[0] for entry in entries]
        answers = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        place_of = {entry.id: answers[text] for entry, text in zip(entries, texts, strict=True)}
        if unknown := sorted({id for example in (*examples, *valid) for id in example.ids} - place_of.keys()):
            raise InputError(f"The examples name {len(unknown):,} ids that no entry has: {', '.join(unknown[:10])}.")

        def grouped(pairs: list[tuple[str, int]]) -> list[Labelled]:
            right: dict[str, set[int]] = {}
            for question, answer in pairs:
                right.setdefault(question, set()).add(answer)
            return [Labelled(question, tuple(sorted(places))) for question, places in right.items() if question.strip()]

        phrasings = [
            (q, answers[text]) for entry, text in zip(entries, texts, strict=True) for q in entry.questions if q != text
        ]
        train = grouped(phrasings + [(each.question, place_of[id]) for each in examples for id in each.ids])
        kept = grouped([(each.question, place_of[id]) for each in valid for id in each.ids])
        if len(train) < 2 or len({answer for each in train for answer in each.right}) < 2:
            raise InputError(
                "The data has no usable pairs. Training needs questions with their right answers, and at least two "
                "different answers: entries with both a question and an answer, or --examples."
            )
        return cls(list(answers), *_split(train, kept, seed))

    @classmethod
    def of_conversations(
        cls,
        train: Iterable[Conversation],
        valid: Iterable[Conversation] = (),
        seed: int = 0,
        *,
        with_wrong: bool = False,
    ) -> "Corpus":
        """Only text is kept as they stream by. Replies labelled wrong are kept only `with_wrong`."""
        replies: dict[str, int] = {}

        def labelled(conversations: Iterable[Conversation], with_wrong: bool) -> Iterator[Labelled]:
            for each in exchanges(conversations):
                fitting, others = each.right or (), range(len(each.candidates) if with_wrong else 0)
                right, wrong = (
                    tuple(sorted({replies.setdefault(each.candidates[place], len(replies)) for place in places}))
                    for places in (fitting, [place for place in others if place not in fitting])
                )
                if right or wrong:
                    yield Labelled(each.transcript, right, wrong)

        pairs, kept = _split(list(labelled(train, with_wrong)), list(labelled(valid, False)), seed)
        kept = [each for each in kept if each.right]
        if len({reply for each in pairs for reply in each.right}) < 2 or not kept:
            raise InputError("The data has no usable pairs. Training needs several conversations with their replies.")
        return cls(list(replies), pairs, kept, conversations=True)

    def texts(self) -> list[str]:
        return [*(each.question for each in self.train), *self.answers]

    def trained_on(self) -> Iterable[str]:
        return (each.question for each in self.train)


@dataclass(frozen=True, slots=True)
class Pairs:
    train: Sequence[Pair]
    valid: Sequence[Pair]

    @classmethod
    def of(cls, pairs: Sequence[Pair], valid: Sequence[Pair] = (), seed: int = 0) -> "Pairs":
        labels_of(pairs, "Add pairs that are not, or mine them with --set difficulty=hard.")
        if valid:
            labels_of(valid, "Validation needs pairs that are not, too.")
        return cls(*_split(pairs, valid, seed))

    def texts(self) -> list[str]:
        return list(dict.fromkeys(text for pair in self.train for text in (pair.a, pair.b)))

    def trained_on(self) -> Iterable[str]:
        return self.texts()


@dataclass(frozen=True, slots=True)
class Threads:
    train: Sequence[Thread]
    valid: Sequence[Thread]

    @classmethod
    def of(cls, threads: Sequence[Thread], valid: Sequence[Thread] = (), seed: int = 0) -> "Threads":
        train, kept = (
            [t for t in map(_labelled, some) if any(c.label for c in t.comments)] for some in (threads, valid)
        )
        if len(train) < 2 or len({comment.label for thread in train for comment in thread.comments} - {None}) < 2:
            raise InputError("Training needs several threads, with comments of at least two labels or an accepted one.")
        return cls(*_split(train, kept, seed))

    def texts(self) -> list[str]:
        return [text for thread in self.train for text in (thread.question, *(c.text for c in thread.comments))]

    def trained_on(self) -> Iterable[str]:
        return (thread.question for thread in self.train)


Data = Corpus | Pairs | Threads


def identity_of(*parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in chain(*parts):
        digest.update(repr(item).encode())
    return digest.hexdigest()


def _labelled(thread: Thread) -> Thread:
    labels = taught(thread, ["bad"] * len(thread.comments))
    return replace(thread, comments=[replace(c, label=label) for c, label in zip(thread.comments, labels, strict=True)])


def _split(train: Sequence[T], valid: Sequence[T], seed: int) -> tuple[Sequence[T], Sequence[T]]:
    if valid:
        return train, valid
    shuffled = random.Random(seed).sample(train, len(train))
    count = min(max(round(len(train) * _VALID_SHARE), 1), _MOST_VALID)
    return shuffled[count:], shuffled[:count]
