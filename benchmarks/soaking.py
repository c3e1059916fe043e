"""Asks, edits, reviews and learns all at once, kills the server in mid-flow, and looks for what it acknowledged."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil

from answerpick import KnowledgeBase
from benchmarks import load, sets
from benchmarks.launching import Launched, launched

ASKERS, EDITORS = 16, 2
# Every so often, more connections than the queue has room for.
BURST, BURST_SECONDS, SECONDS_BETWEEN_BURSTS = 900, 1, 30
EXAMPLES_PER_LESSON, SECONDS_BETWEEN_EDITS = 1_000, 0.5
_DELIBERATE = "503, too busy"
_PERIODS = 5


def soak(path: Path, chosen: sets.Set, seconds: float) -> list[list]:
    with launched(path) as server, ThreadPoolExecutor(EDITORS + 4) as pool:
        run = _Soak(server, chosen)
        chores = [run.review, run.learn, run.weigh, *[run.edit] * EDITORS]
        running = [pool.submit(run.until_killed, chore) for chore in chores]
        try:
            run.ask(seconds)
        finally:
            run.killed.set()
            server.process.kill()
        for each in running:
            each.result()
    with KnowledgeBase.open(path) as kb:
        lost = sum(((entry := kb.get(id)) and entry.answer) not in allowed for id, allowed in run.allowed.items())
    statuses, changes = Counter(run.statuses) + run.answered, Counter(run.changes)
    memory = ", ".join(f"{median(part):,.0f}" for part in np.array_split(run.megabytes, _PERIODS) if len(part))
    return [
        ["measure", "value"],
        ["minutes", seconds / 60],
        *([f"replies: {status}", f"{times:,}"] for status, times in sorted(statuses.items())),
        ["5xx other than deliberate", sum(n for s, n in statuses.items() if s[0] == "5" and s != _DELIBERATE)],
        [
            "questions' p50, p99 and slowest, ms",
            ", ".join(f"{t * 1e3:,.0f}" for t in np.percentile(run.waits, [50, 99, 100])),
        ],
        ["learning runs finished", sum(change.startswith("learning") for change in run.changes)],
        *([change, times] for change, times in sorted(changes.items())),
        ["entries not as acknowledged, after kill -9", lost],
        ["MB of server and workers, median of each fifth", memory],
    ]


class _Soak:
    """`allowed` holds each edited entry's possible answers: the acknowledged one, and any that is on its way."""

    def __init__(self, server: Launched, chosen: sets.Set) -> None:
        self._server, self._chosen, self._numbers = server, chosen, count()
        self._workers = psutil.Process(server.process.pid).children()
        self.killed = threading.Event()
        self.answered: Counter[str] = Counter()
        self.statuses: list[str] = []
        self.changes: list[str] = []
        self.waits: list[float] = []
        self.megabytes: list[float] = []
        self.allowed: dict[str, Sequence[str | None]] = {}

    def until_killed(self, chore: Callable[[], None]) -> None:
        try:
            while not self.killed.is_set():
                chore()
        except (httpx.TransportError, psutil.Error):
            if not self.killed.is_set():
                raise

    def ask(self, seconds: float) -> None:
        end, questions = time.monotonic() + seconds, cycle(example.question for example in self._chosen.train)

        def count_it(exchange: load.Exchange) -> None:
            self.answered[_named(exchange.status, b"retry-after" in exchange.head, exchange.body)] += 1

        def time_it(exchange: load.Exchange) -> None:
            count_it(exchange)
            self.waits.append(exchange.seconds)

        while (left := end - time.monotonic()) > 0:
            load.ask([self._server.port], ASKERS, questions, min(left, SECONDS_BETWEEN_BURSTS), time_it)
            if time.monotonic() < end:
                load.ask([self._server.port], BURST, questions, BURST_SECONDS, count_it)

    def edit(self) -> None:
        """Add an entry, reword it, and remove every other one."""
        number = next(self._numbers)
        id, text, version = f"soak-{number}", random.Random(number).choice(self._chosen.entries).answer, None
        for answer in (f"{number}. {text}", f"{text} ({number})", *[None] * (number % 2)):
            self.allowed[id] = [*self.allowed.get(id, [None]), answer]
            if answer:
                version = self._call("PUT", f"/v1/entries/{id}", json={"answer": answer, "version": version})["version"]
            else:
                self._call("DELETE", f"/v1/entries/{id}", params={"version": version})
            self.allowed[id] = [answer]
            self.changes.append("edits acknowledged")
            time.sleep(SECONDS_BETWEEN_EDITS)

    def review(self) -> None:
        example = random.choice(self._chosen.valid)
        self._call("POST", "/v1/feedback", json={"question": example.question, "id": example.ids[0], "right": False})
        self._call("GET", "/v1/review")
        self._call("POST", "/v1/replay", json={"id": example.ids[0], "entry": None})
        self.killed.wait(20)

    def learn(self) -> None:
        examples = random.sample(self._chosen.train, EXAMPLES_PER_LESSON)
        self._call(
            "POST", "/v1/examples", json={"examples": [{"question": e.question, "ids": e.ids} for e in examples]}
        )
        self._call("POST", "/v1/learn")
        while (status := self._call("GET", "/v1/learn"))["state"] == "running":
            time.sleep(1)
        outcome = status["error"] or ("adopted" if status["result"]["adopted"] else "no better")
        self.changes.append(f"learning runs: {outcome}")

    def weigh(self) -> None:
        """Shared pages count once, where the system tells. Learning's process comes and goes, and is left out."""
        sizes = [each.memory_full_info() for each in (psutil.Process(self._server.process.pid), *self._workers)]
        self.megabytes.append(sum(getattr(size, "pss", size.uss) for size in sizes) / 1e6)
        self.killed.wait(2)

    def _call(self, method: str, path: str, **options: object) -> dict:
        response = self._server.editor.request(method, path, **options)
        self.statuses.append(_named(response.status_code, "retry-after" in response.headers, response.content))
        return response.raise_for_status().json() if response.status_code != 204 else {}


def _named(status: int, retry_after: bool, body: bytes) -> str:
    return _DELIBERATE if status == 503 and retry_after and b"too busy" in body else str(status)
