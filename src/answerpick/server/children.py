"""Child processes, spoken to through pipes. A child ends when its parent does, however that happens."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any


class Channel:
    """Whole messages, each way. Both ends are this program, so they may be pickles."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        try:
            self._outgoing.write(pickle.dumps(message))
            self._outgoing.flush()
        except (OSError, ValueError):
            raise EOFError from None

    def receive(self) -> Any:
        """The next message. Like `send`, it raises EOFError once the other end has gone."""
        try:
            return pickle.load(self._incoming)
        except (OSError, ValueError, pickle.UnpicklingError):
            raise EOFError from None


class Child(Channel):
    """Runs a module that calls `parent()`."""

    def __init__(self, module: str, environment: Mapping[str, str] | None = None) -> None:
        # Without -P, a file in the current folder could stand in for any module.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(environment or {})},
        )
        assert self._process.stdin and self._process.stdout
        super().__init__(self._process.stdout, self._process.stdin)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        """At once. Whatever a child writes to the store is one transaction, so this loses no half of anything."""
        self._process.kill()
        self._process.wait()
        for pipe in (self._outgoing, self._incoming):
            with suppress(OSError):
                pipe.close()


def parent() -> Channel:
    """A child's end of the channel."""
    # Ctrl-C and service managers signal every process, but the parent still needs this one for the requests in hand.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    incoming, outgoing = (os.fdopen(os.dup(number), mode) for number, mode in ((0, "rb"), (1, "wb")))
    os.dup2(2, 1)  # Whatever a library prints must not enter the channel.
    return Channel(incoming, outgoing)
