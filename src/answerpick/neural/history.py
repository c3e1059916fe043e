"""How a run of training went."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Check:
    step: int
    seconds: float
    loss: float
    score: float


@dataclass(slots=True)
class History:
    checks: list[Check] = field(default_factory=list)
    finished: bool = False

    @property
    def best(self) -> Check:
        """Among equals the latest, since a small validation set soon has every question right."""
        return max(reversed(self.checks), key=lambda check: check.score)


def plot(history: History, score_name: str, file: Path) -> None:
    """The learning curve."""
    from matplotlib.figure import Figure

    figure = Figure((9, 3.4), layout="constrained")
    steps = [check.step for check in history.checks]
    losses, scores = figure.subplots(1, 2)
    losses.plot(steps, [check.loss for check in history.checks], marker=".")
    losses.set(xlabel="step", ylabel="training loss")
    scores.plot(steps, [check.score for check in history.checks], marker=".")
    scores.plot(history.best.step, history.best.score, "o", label="exported")
    scores.set(xlabel="step", ylabel=score_name)
    scores.legend()
    figure.savefig(file, dpi=120)
