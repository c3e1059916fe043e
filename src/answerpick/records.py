"""The frozen records that pass between packages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal

from answerpick.errors import InputError

MAX_TEXT = 200_000
"""The most characters in one answer, phrasing or metadata value."""

_MAX_ID = 1_000

Decision = Literal["answer", "clarify", "none"]
Filter = Mapping[str, str]
FileName = str | PathLike[str]


def checked_text(value: object, what: str, limit: int = MAX_TEXT) -> str:
    """Return `value` if it is text that can be stored, else raise an error that names `what`."""
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}.")
    if len(value) > limit:
        raise InputError(f"{what} has {len(value):,} characters; the limit is {limit:,}. Shorten or split it.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} is not valid Unicode. Save or send it as UTF-8.") from None
    return value


def checked_texts(values: object, what: str) -> tuple[str, ...]:
    """Return a list of strings as a tuple. A lone string is refused, since it would read as its letters."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list of strings, not {type(values).__name__}.")
    return tuple(checked_text(value, f"An item of {what}") for value in values)


@dataclass(frozen=True, slots=True)
class Entry:
    """An answer and the phrasings of its question. It needs at least one of the two.

    An entry with an empty id is given one when it is stored. Blank and repeated phrasings are dropped.
    """

    id: str = ""
    questions: Sequence[str] = ()
    answer: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not self._is_plainly_valid():
            checked_text(self.id, "An entry's id", _MAX_ID)
            checked_text(self.answer, "An answer")
            object.__setattr__(self, "questions", checked_texts(self.questions, "questions"))
            if not isinstance(self.metadata, Mapping):
                raise InputError(f"metadata must map names to strings, not be a {type(self.metadata).__name__}.")
            for key, value in self.metadata.items():
                checked_text(value, f"The metadata value of {checked_text(key, 'A metadata key')!r}")
        questions = tuple(filter(str.strip, self.questions))
        object.__setattr__(self, "questions", tuple(dict.fromkeys(questions)) if len(questions) > 1 else questions)
        object.__setattr__(self, "metadata", dict(self.metadata))
        if not questions and not self.answer.strip():
            raise InputError("An entry needs at least one question or an answer.")

    def _is_plainly_valid(self) -> bool:
        """All the fields checked at once, which is several times quicker than checking each."""
        if type(self.questions) not in (list, tuple) or type(self.metadata) is not dict:
            return False
        try:
            whole = "".join((self.id, self.answer, *self.questions, *self.metadata, *self.metadata.values()))
            return len(whole if whole.isascii() else whole.encode()) <= MAX_TEXT and len(self.id) <= _MAX_ID
        except (TypeError, UnicodeEncodeError):
            return False

    def to_dict(self) -> dict[str, Any]:
        """The entry as a JSON Lines record."""
        return {
            "id": self.id,
            "questions": list(self.questions),
            "answer": self.answer,
            "metadata": dict(self.metadata),
        }


@dataclass(frozen=True, slots=True)
class Example:
    """A question and the entries that answer it. No ids means that declining is right."""

    question: str
    ids: Sequence[str] = ()

    def __post_init__(self) -> None:
        checked_text(self.question, "An example's question")
        object.__setattr__(self, "ids", tuple(dict.fromkeys(checked_texts(self.ids, "ids"))))


@dataclass(frozen=True, slots=True)
class Signal:
    """One reason for a hit's place: a feature's value, and what it adds to the score over the runner-up."""

    name: str
    value: float
    effect: float


@dataclass(frozen=True, slots=True)
class Hit:
    """An entry offered for a question. `confidence` is the probability that it is right."""

    id: str
    answer: str
    confidence: float
    matched: str
    metadata: Mapping[str, str] = field(default_factory=dict, hash=False)
    signals: Sequence[Signal] = ()

    def to_dict(self) -> dict[str, Any]:
        """The hit as JSON. `signals` appears only when an explanation was asked for."""
        record: dict[str, Any] = {
            "id": self.id,
            "answer": self.answer,
            "confidence": self.confidence,
            "matched": self.matched,
            "metadata": dict(self.metadata),
        }
        if self.signals:
            record["signals"] = [{"name": s.name, "value": s.value, "effect": s.effect} for s in self.signals]
        return record


@dataclass(frozen=True, slots=True)
class Result:
    """A decision and its hits, best first. Hits are listed whatever the decision."""

    question: str
    decision: Decision
    hits: Sequence[Hit]

    @property
    def answer(self) -> str | None:
        """The best hit's text; None unless the decision is "answer"."""
        return self.hits[0].answer if self.decision == "answer" else None

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON."""
        return {
            "question": self.question,
            "decision": self.decision,
            "answer": self.answer,
            "hits": [hit.to_dict() for hit in self.hits],
        }


@dataclass(frozen=True, slots=True)
class Columns:
    """The names of a file's columns or keys, where they are not ones that are recognised.

    A table with no `header` has the columns "question", "answer", "3" and so on, unless they are named by number.
    """

    question: Sequence[str] = ()
    answer: str | None = None
    id: str | None = None
    header: bool = True


@dataclass(frozen=True, slots=True)
class Skipped:
    """A row that gave no entry. `place` reads like "row 4"."""

    place: str
    reason: str


@dataclass(frozen=True, slots=True)
class Withheld:
    """A skipped row that is not for every asker: its id, if any, and its questions and answer."""

    id: str
    texts: Sequence[str]


@dataclass(frozen=True, slots=True)
class Reading:
    """What a file held. `places[i]` says where `entries[i]` began; `merged` rows became further phrasings.

    A file is `joined` if it was read as one part of a whole, so that its entries may be in another's reading.
    """

    entries: Sequence[Entry]
    places: Sequence[str]
    merged: int = 0
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()
    withheld: Sequence[Withheld] = ()
    joined: bool = False


@dataclass(frozen=True, slots=True)
class Written:
    """How many entries went into a file, and notes on what its format had no place for."""

    count: int
    notes: Sequence[str] = ()
