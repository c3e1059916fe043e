"""How long work tells its caller where it is."""

from typing import Protocol


class Progress(Protocol):
    """Called as work advances, and last with `done == total`."""

    def __call__(self, task: str, done: int, total: int, /) -> None: ...


def silent(task: str, done: int, total: int, /) -> None:
    """Report nothing."""
