"""The frozen records of the other three jobs: pairs of questions, conversations and threads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from answerpick.errors import InputError
from answerpick.records import checked_text, checked_texts

T = TypeVar("T")

LABELS = ("good", "potential", "bad")
VERDICTS = ("yes", "no", "unsure")

_TRANSCRIPT = 1_000
_ROLES = {"user": "user", "customer": "user", "assistant": "assistant", "agent": "assistant"} | dict.fromkeys(
    ("system", "developer", "tool"), "system"
)
# SemEval's further classes all count as bad.
_LABELS = {label: label for label in LABELS} | {
    "potentiallyuseful": "potential",
    **dict.fromkeys(("dialogue", "notenglish", "other"), "bad"),
}


def checked_records(values: object, kind: type[T], what: str) -> list[T]:
    """A list of `kind`, from a list of them or of mappings as in JSON."""
    return list(each_record(values, kind, what))


def each_record(values: object, kind: type[T], what: str) -> Iterator[T]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {type(values).__name__}.")
    return (value if isinstance(value, kind) else _from_json(kind, value, what) for value in values)


def _from_json(kind: type[T], value: object, what: str) -> T:
    if not isinstance(value, Mapping):
        raise InputError(f"An item of {what} must be a {kind.__name__} or an object, not {type(value).__name__}.")
    fields: dict[str, Any] = kind.__dataclass_fields__  # type: ignore[attr-defined]
    given = {name: value[name] for name in fields if value.get(name) is not None}
    given |= {name: str(given[name]) for name in ("id", "author") if type(given.get(name)) is int}
    try:
        return kind(**given)
    except TypeError:
        needed = [name for name, field in fields.items() if name not in given and not _is_default(field.default)]
        raise InputError(f'An item of {what} has no "{needed[0]}". Add it.') from None


def _is_default(value: object) -> bool:
    return value is None or isinstance(value, str | bool | tuple)


def _chosen(record: object, name: str, choices: Mapping[str, str]) -> None:
    """Replace a field with its standard form, whatever its case and spacing."""
    if (value := getattr(record, name)) is not None:
        key = "".join(checked_text(value, f"A {name}").casefold().split()).replace("_", "").replace("-", "")
        if key not in choices:
            raise InputError(f'The {name} "{value[:40]}" is unknown. Use one of: {", ".join(choices)}.')
        object.__setattr__(record, name, choices[key])


def _flag(value: object, what: str) -> None:
    if value is not None and not isinstance(value, bool):
        raise InputError(f"{what} must be true or false, not {value!r:.40}.")


@dataclass(frozen=True, slots=True)
class Pair:
    """Two questions and, to learn from or be measured on, whether they ask the same thing."""

    a: str
    b: str
    duplicate: bool | None = None

    def __post_init__(self) -> None:
        checked_text(self.a, "A pair's first question")
        checked_text(self.b, "A pair's second question")
        _flag(self.duplicate, "duplicate")


@dataclass(frozen=True, slots=True)
class Message:
    """`role` becomes "user", "assistant" or "system". Replies are suggested for the assistant."""

    role: str
    content: str = ""

    def __post_init__(self) -> None:
        _chosen(self, "role", _ROLES)
        checked_text(self.content, "A message")


@dataclass(frozen=True, slots=True)
class Conversation:
    """Messages so far, and any `candidates` for the next. `right` holds the places of those that fit, if known."""

    messages: Sequence[Message]
    candidates: Sequence[str] = ()
    right: Sequence[int] | None = None

    def __post_init__(self) -> None:
        messages = checked_records(self.messages, Message, "messages")
        object.__setattr__(self, "messages", tuple(m for m in messages if m.role != "system" and m.content.strip()))
        object.__setattr__(self, "candidates", checked_texts(self.candidates, "candidates"))
        if not self.messages:
            raise InputError("The conversation is empty. Give at least one message from the user or the assistant.")
        if self.right is not None:
            places = range(len(self.candidates))
            if not isinstance(self.right, list | tuple) or any(
                type(p) is not int or p not in places for p in self.right
            ):
                raise InputError("right must be a list of places among the candidates, counted from 0.")
            object.__setattr__(self, "right", tuple(self.right))

    @property
    def transcript(self) -> str:
        """The end of the conversation as one text, for a network that reads it whole."""
        return " ¶ ".join(message.content[-_TRANSCRIPT:] for message in self.messages[-40:])[-_TRANSCRIPT:]


@dataclass(frozen=True, slots=True)
class Comment:
    """`label`, `accepted` and `stance` (its answer to a yes/no question) only teach and measure."""

    text: str
    id: str = ""
    author: str = ""
    label: str | None = None
    accepted: bool = False
    stance: str | None = None

    def __post_init__(self) -> None:
        for name in ("text", "id", "author"):
            checked_text(getattr(self, name), f"A comment's {name}")
        _chosen(self, "label", _LABELS)
        _chosen(self, "stance", {verdict: verdict for verdict in VERDICTS})
        _flag(self.accepted, "accepted")


@dataclass(frozen=True, slots=True)
class Thread:
    """A question and its comments in order. With `yes_no` unset, the question's wording decides whether it is one."""

    id: str = ""
    title: str = ""
    body: str = ""
    author: str = ""
    comments: Sequence[Comment] = ()
    yes_no: bool | None = None
    verdict: str | None = None

    def __post_init__(self) -> None:
        for name in ("id", "title", "body", "author"):
            checked_text(getattr(self, name), f"A thread's {name}")
        object.__setattr__(self, "comments", tuple(checked_records(self.comments, Comment, "comments")))
        _chosen(self, "verdict", {verdict: verdict for verdict in VERDICTS})
        _flag(self.yes_no, "yes_no")
        if not self.question:
            raise InputError('A thread needs its question, in "title" or "body".')

    @property
    def question(self) -> str:
        """The title and the body, without a title that the body repeats."""
        title, body = self.title.strip(), self.body.strip()
        return body if body.startswith(title) else f"{title}\n{body}".strip()
