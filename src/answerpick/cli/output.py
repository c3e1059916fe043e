"""Results go to standard output; notes and progress go to standard error. Users' text is never markup."""

import json
import re
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import rich.progress

# A terminal obeys these, so text that holds them could rewrite the screen.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_QUIET_SECONDS = 0.5


def say(text: str = "") -> None:
    _write(sys.stdout, text)


def note(text: str) -> None:
    _write(sys.stderr, text)


def say_json(record: object) -> None:
    """One line of JSON, in UTF-8 whatever the locale."""
    line = _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(record, ensure_ascii=False))
    sys.stdout.buffer.write(line.encode(errors="backslashreplace") + b"\n")
    sys.stdout.buffer.flush()


def say_table(rows: Sequence[Sequence[str]]) -> None:
    """Rows in aligned columns, the first being the header."""
    from rich.cells import cell_len

    widths = [max(cell_len(row[column]) for row in rows) for column in range(len(rows[0]))]
    for row in rows:
        say("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip())


def brief(text: str, width: int = 70) -> str:
    """The start of a text, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def _write(stream: TextIO, text: str) -> None:
    shown = _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text.replace("\r\n", "\n"))
    print(shown.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream, flush=True)


class Bars:
    """A `Progress` that draws a bar once a task has run long enough to need one."""

    def __init__(self) -> None:
        self._task = ""
        self._started = 0.0
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> "Bars":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()
        self._task, self._bar = "", None

    def __call__(self, task: str, done: int, total: int, /) -> None:
        if task != self._task:
            self.__exit__()
            self._task, self._started = task, time.monotonic()
        if self._bar is None and done < total and time.monotonic() - self._started > _QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            self._bar = Progress(
                *Progress.get_default_columns(),
                MofNCompleteColumn(),
                console=Console(stderr=True),
                redirect_stdout=False,
            )
            self._bar.add_task(task, total=total)
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        if done >= total:
            self.__exit__()
