"""Runs a long task in a process of its own, so that it holds up no question and its memory goes when it ends."""

import threading
from typing import Any

from answerpick.server.children import Child
from answerpick.server.refusals import Refusal


class Background:
    """One of the tasks in `tasks.py`, one run at a time. `status` is that of the latest run."""

    def __init__(self, location: str, task: str) -> None:
        self.status: dict[str, Any] = {"state": "idle"}
        self._location, self._task = location, task
        self._lock = threading.Lock()
        self._child: Child | None = None

    def start(self, *arguments: object) -> None:
        with self._lock:
            if self.status["state"] == "running":
                raise Refusal(409, "That is already running. Wait for it to finish.")
            self._child = Child("answerpick.server.tasks")
            self.status = {"state": "running"}
            threading.Thread(target=self._follow, args=(self._child, arguments), daemon=True).start()

    def close(self) -> None:
        if self._child:
            self._child.end()

    def _follow(self, child: Child, arguments: tuple[object, ...]) -> None:
        try:
            child.send((self._location, self._task, arguments))
            while (status := child.receive())["state"] == "running":
                self.status = status
        except EOFError:
            status = {"state": "failed", "error": "It stopped before the end, perhaps for lack of memory. Try again."}
        child.end()
        self.status = status
