"""From confidences to a decision."""

from collections.abc import Sequence
from dataclasses import dataclass

from answerpick.records import Decision

SHORT_LIST = 3


@dataclass(frozen=True, slots=True)
class Policy:
    """The confidence that one hit needs to be the answer, and that a short list needs to be worth offering."""

    answer: float = 0.8
    clarify: float = 0.5

    def decide(self, confidences: Sequence[float]) -> Decision:
        """`confidences` are those of the short list: the best few different answers, and all that tie for first."""
        if confidences and confidences[0] >= self.answer:
            return "answer"
        return "clarify" if sum(confidences) >= self.clarify else "none"
