"""A process that does one long task at low priority, and reports its progress."""

import os
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from answerpick.errors import AnswerpickError
from answerpick.evaluation.calibration import error_against_coverage
from answerpick.evaluation.intervals import estimate
from answerpick.knowledge.base import KnowledgeBase
from answerpick.knowledge.outcomes import fair_outcomes
from answerpick.progress import Progress
from answerpick.records import Example
from answerpick.server.children import Channel, parent

_MOST_MEASURED, _MOST_POINTS, _MOST_CLASHES = 3_000, 200, 100
_REPORT_SECONDS = 0.2


def learn(kb: KnowledgeBase, progress: Progress, examples: list[Example], max_error: float | None) -> dict[str, Any]:
    """The models that the last `learn` was given as features stay in use."""
    model = kb.answerer().model
    reranker, signals = (model.advisers.reranker, model.advisers.signals) if model else (None, ())
    learning = kb.learn(examples, max_error=max_error, reranker=reranker, signals=[name for name, _ in signals])
    return asdict(learning) | {"promise": learning.promise and str(learning.promise)}


def measure(kb: KnowledgeBase, progress: Progress, examples: list[Example]) -> dict[str, Any]:
    [change] = [each.number for each in kb.desk().changes(1)] or [0]
    answerer = kb.answerer()
    sample = random.Random(0).sample(examples, min(len(examples), _MOST_MEASURED))
    outcomes = fair_outcomes(answerer, sample, progress)
    curve = error_against_coverage(outcomes.confidence.tolist(), outcomes.right.tolist()) if outcomes.right.size else []
    answered = outcomes.confidence >= answerer.policy.answer
    shares = {"answered": estimate(answered.tolist()), "wrong": estimate((~outcomes.right[answered]).tolist())}
    clashes = kb.check()
    return {
        "change": change,
        "examples": len(examples),
        "threshold": answerer.policy.answer,
        **{name: share and asdict(share) for name, share in shares.items()},
        "curve": [
            dict(zip(("answered", "wrong", "threshold"), point, strict=True))
            for point in curve[: -1 : len(curve) // _MOST_POINTS + 1] + curve[-1:]
        ],
        "clashes": [asdict(clash) for clash in clashes[:_MOST_CLASHES]],
        "clash_count": len(clashes),
    }


_TASKS: dict[str, Callable[..., dict[str, Any]]] = {"learn": learn, "measure": measure}


def main() -> None:
    channel = parent()
    if hasattr(os, "nice"):
        os.nice(5)
    with suppress(EOFError):
        location, name, arguments = channel.receive()
        threading.Thread(target=_end_with_parent, args=(channel,), daemon=True).start()
        progress = _reporter(channel)
        try:
            with KnowledgeBase.open(location, create=False, progress=progress) as kb:
                outcome = {"state": "done", "result": _TASKS[name](kb, progress, *arguments)}
        except AnswerpickError as error:
            outcome = {"state": "failed", "error": str(error)}
        channel.send(outcome)
    os._exit(0)  # The watching thread holds the pipe, which an orderly exit would wait for.


def _reporter(channel: Channel) -> Progress:
    last = 0.0

    def report(task: str, done: int, total: int, /) -> None:
        nonlocal last
        if time.monotonic() - last > _REPORT_SECONDS:
            last = time.monotonic()
            channel.send({"state": "running", "step": task, "done": done, "total": total})

    return report


def _end_with_parent(channel: Channel) -> None:
    with suppress(EOFError):
        channel.receive()
    os._exit(1)


if __name__ == "__main__":
    main()
