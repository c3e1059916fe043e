"""Starts a PostgreSQL server of its own on loopback. The system tests use this too."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg

# The server refuses to run as root.
_OWNER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class Server:
    """Its password has signs that must be encoded in an address."""

    def __init__(self, folder: Path) -> None:
        self.password = f"p@ss/{secrets.token_hex(8)}"
        self._folder, self._data = folder, folder / "data"
        self.port = free_port()
        self.url = f"postgresql://editor:{quote(self.password, safe='')}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(self.password)
        for path in (folder, folder / "password") if _OWNER else ():
            shutil.chown(path, _OWNER)
        options = ["--username=editor", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        self._run("initdb", "--no-sync", *options)

    def new_address(self) -> str:
        """A place for a knowledge base that no one has used."""
        return f"{self.url}?schema=kb_{secrets.token_hex(6)}"

    def run(self, sql: str) -> list[tuple]:
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        options = f"-c listen_addresses=127.0.0.1 -c port={self.port} -c unix_socket_directories=''"
        if not (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "start", "--wait", "--timeout=300", "--log=log", f"--options={options}")

    def stop(self, mode: str = "fast") -> None:
        """The mode "immediate" is a crash: the next start recovers from the log."""
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--timeout=300", f"--mode={mode}")

    def _run(self, program: str, *arguments: str) -> None:
        # Debian keeps the server's programs off the PATH.
        debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), key=lambda path: float(path.parts[-3]))
        if not (found := debian[-1] if debian else shutil.which(program)):
            raise RuntimeError(f"PostgreSQL's {program} is not installed. `make system-packages` installs it.")
        command = [found, f"--pgdata={self._data}", *arguments]
        subprocess.run(command, cwd=self._folder, user=_OWNER, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def started() -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Server(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop("immediate")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
