"""Starts `answerpick serve` on loopback as a user does. The server's tests use this too."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx

T = TypeVar("T")
PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Launched:
    """`console` is the link that it printed. `asker` has no key, and `editor` has the editor key."""

    process: subprocess.Popen
    url: str
    console: str
    private: Path
    asker: httpx.Client
    editor: httpx.Client

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])


@contextmanager
def launched(kb: object, *options: object, environment: Mapping[str, str] | None = None) -> Iterator[Launched]:
    command = [sys.executable, "-m", "answerpick", "serve", kb, "--port", 0, "--json", *options]
    variables = {**os.environ, **(environment or {})}
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=variables) as process:
        try:
            if not (line := process.stdout.readline()):
                raise RuntimeError(f"answerpick serve ended with status {process.wait()}.")
            said = json.loads(line)
            private = Path(said["private"])
            key = variables.get("ANSWERPICK_EDITOR_KEY") or (private / "editor.key").read_text().strip()
            with client(said["url"]) as asker, client(said["url"], key) as editor:
                yield Launched(process, said["url"], said["console"], private, asker, editor)
        finally:
            process.kill()


def client(url: str, key: str | None = None) -> httpx.Client:
    """A new connection for each request, so that none is reused just as the server closes it."""
    return httpx.Client(
        base_url=url,
        headers={"authorization": f"Bearer {key}"} if key else {},
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=0),
        timeout=PATIENCE_SECONDS,
        trust_env=False,
    )


def eventually(look: Callable[[], T]) -> T:
    """The first true value that `look` gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (seen := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"It did not happen within {PATIENCE_SECONDS} seconds.")
        time.sleep(0.05)
    return seen
