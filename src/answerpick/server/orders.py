"""What passes between the server and its workers."""

from collections.abc import Sequence
from typing import NamedTuple

from answerpick.records import Filter


class Order(NamedTuple):
    """A question for a worker. An entry must match any one of `filters`, if there are any.

    `shown` holds the metadata keys that an asker may see. It is None for an editor, who sees everything.
    """

    question: str
    top: int
    filters: Sequence[Filter]
    explain: bool
    shown: frozenset[str] | None


class Reply(NamedTuple):
    """A result as JSON, beside the little that the log needs of it."""

    body: bytes
    decision: str
    best: str
