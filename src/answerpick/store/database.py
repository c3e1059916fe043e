"""One SQLite connection: transactions, the format check, and errors that a user can act on."""

import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from answerpick.errors import StoreError
from answerpick.store.schema import FORMAT, MIGRATIONS

_WAIT_SECONDS = 60
_KEYS_PER_QUERY = 500
_ADVICE = {
    "SQLITE_BUSY": "is being changed by another program. Try again when that has finished",
    "SQLITE_CANTOPEN": "cannot be opened. Check that its folder exists and that you may use it",
    "SQLITE_FULL": "cannot grow, because the disk is full. Free some space and try again",
    "SQLITE_IOERR": "cannot be read or written. Check the disk and its free space",
    "SQLITE_NOTADB": "is not a knowledge base. Check the name; if it once was one, restore it from a backup",
    "SQLITE_READONLY": "is read-only. Copy it to a folder that you can write to",
}
_DAMAGED = "is damaged. Restore it from a backup, or import its files into a new knowledge base"


def is_database(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


class Database:
    """Safe to share between threads. With no path it lives in memory.

    It keeps SQLite's rollback journal: the file is then whole between transactions, and opens in a read-only folder.
    """

    def __init__(self, path: Path | None, *, create: bool) -> None:
        self.path = path.resolve() if path else None
        self._lock = threading.RLock()
        if path and not create and not path.exists():
            raise StoreError(f"There is no knowledge base {path}. Make one with `answerpick import {path} FILE`.")
        with self._guarded():
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            self.query("PRAGMA secure_delete = ON")
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def query_keys(self, sql: str, keys: Sequence[object], *values: object) -> Iterator[Any]:
        """Run `sql`, whose last parameter is `IN ({keys})`, for any number of keys."""
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            yield from self.query(sql.format(keys=",".join("?" * len(some))), *values, *some)

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._guarded():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        """All or nothing, on one state of the file. Inside another transaction it joins that one."""
        with self._guarded():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._connection:
                yield

    def version(self) -> tuple[int, int]:
        """A cheap value that differs after any write, by this connection or another."""
        with self._guarded():
            return self._connection.execute("PRAGMA data_version").fetchone()[0], self._connection.total_changes

    def detach(self) -> None:
        """Go on with a private copy in memory, leaving the file as it is."""
        with self._guarded():
            copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            self._connection.backup(copy)
            self._connection.close()
            self._connection, self.path = copy, None

    def damaged(self) -> StoreError:
        return StoreError(f"{self.path} {_DAMAGED}. Nothing was changed.")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.ProgrammingError as error:
                raise StoreError(f"The knowledge base cannot be used: {error} Open it again.") from error
            except sqlite3.Error as error:
                code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
                raise StoreError(f"{self.path} {_ADVICE.get(code, _DAMAGED)}. Nothing was changed.") from error

    def _migrate(self, create: bool) -> None:
        if self._format(create) == FORMAT:
            return
        with self.transaction(write=True):
            found = self._format(create)
            for statement in (statement for migration in MIGRATIONS[found:] for statement in migration):
                self.query(statement)
            if not found:
                self.query("INSERT INTO meta VALUES ('format', '0'), ('name', ?)", secrets.token_hex(12))
            self.query("UPDATE meta SET value = ? WHERE name = 'format'", str(FORMAT))

    def _format(self, create: bool) -> int:
        tables = {name for (name,) in self.query("SELECT name FROM sqlite_master")}
        if create and not tables:
            return 0
        if not {"meta", "changes"} <= tables:
            raise StoreError(f"{self.path} {_ADVICE['SQLITE_NOTADB']}. Nothing was changed.")
        match self.query("SELECT value FROM meta WHERE name = 'format'"):
            case [(str(found),)] if found.isdecimal():
                if int(found) > FORMAT:
                    raise StoreError(
                        f"{self.path} was written by a newer answerpick (format {found}; this one reads up to "
                        f"{FORMAT}). Upgrade answerpick to open it. Nothing was changed."
                    )
                return int(found)
        raise self.damaged()
