"""What the store needs of a database, and the part of it that SQLite and PostgreSQL share."""

import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from answerpick.errors import StoreError
from answerpick.store.schema import FORMAT, MIGRATIONS

WAIT_SECONDS = 60
"""How long a writer waits for another."""
PATIENCE_SECONDS = 2
"""How long a question waits to hear of edits, before it is answered from what is already known."""
BUSY = "is being changed by another program. Try again when that has finished"
FULL = "cannot grow, because the disk is full. Free some space and try again"
FOREIGN = "is not a knowledge base. Check the name; if it once was one, restore it from a backup"
DAMAGED = "is damaged. Restore it from a backup, or import its files into a new knowledge base"
_KEYS_PER_QUERY = 500

Values = Sequence[object]


class Unavailable(StoreError):
    """The database cannot be reached now, and may be later."""


def is_database(path: Path) -> bool:
    """Whether this is an SQLite file."""
    try:
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


class Database(ABC):
    """One connection, safe to share between threads. Statements mark their parameters with `?`.

    `shown` names it in messages, and `path` is its file if it has one.
    """

    shown: str
    path: Path | None = None

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._in_transaction = False

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def query(self, sql: str, *values: object) -> list[Any]: ...

    @abstractmethod
    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        """Inside a transaction."""

    @abstractmethod
    def insert(self, table: str, width: int, rows: Iterable[Values]) -> None:
        """Add whole rows in the quickest way. Inside a transaction."""

    @abstractmethod
    def stream(self, sql: str, size: int) -> Generator[list[Any], None, None]:
        """A query's rows, `size` at a time. Inside a transaction."""

    @abstractmethod
    def frozen(self) -> AbstractContextManager["Database"]:
        """This moment's state, to read for any length of time without holding writers back."""

    @abstractmethod
    def version(self) -> object:
        """A cheap value that differs after any change. Raises `Unavailable` rather than keep a question waiting."""

    @property
    @abstractmethod
    def place(self) -> object:
        """What tells it from its copies, or None if it does not outlast the process."""

    @abstractmethod
    def _tables(self) -> set[str]: ...

    @abstractmethod
    def _define(self, statements: Sequence[str]) -> None:
        """Run migrations, which are written for SQLite."""

    @abstractmethod
    def _transaction(self, *, write: bool) -> AbstractContextManager[None]:
        """Readers see one state throughout, and writers go one at a time."""

    def query_keys(self, sql: str, keys: Values, *values: object) -> Iterator[Any]:
        """Run `sql`, whose last parameter is `IN ({keys})`, for any number of keys."""
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            yield from self.query(sql.format(keys=",".join("?" * len(some))), *values, *some)

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        """All or nothing, on one state of the database. Inside another transaction it joins that one."""
        with self._lock:
            if self._in_transaction:
                yield
                return
            with self._transaction(write=write):
                self._in_transaction = True
                try:
                    yield
                finally:
                    self._in_transaction = False

    def is_empty(self) -> bool:
        return not self._tables()

    def migrate(self, *, create: bool) -> None:
        """Check that this is a knowledge base, or make it one, and bring it to the present format."""
        with self.transaction(write=False):
            if self._format(create) == FORMAT:
                return
        with self.transaction(write=True):
            found = self._format(create)
            self._define([statement for migration in MIGRATIONS[found:] for statement in migration])
            if not found:
                self.query("INSERT INTO meta VALUES ('format', '0'), ('name', ?)", secrets.token_hex(12))
            self.query("UPDATE meta SET value = ? WHERE name = 'format'", str(FORMAT))

    def damaged(self) -> StoreError:
        return self._error(DAMAGED)

    def _error(self, advice: str, kind: type[StoreError] = StoreError) -> StoreError:
        return kind(f"{self.shown} {advice}. Nothing was changed.")

    def _format(self, create: bool) -> int:
        if not (tables := self._tables()):
            if create:
                return 0
            raise missing(self.shown)
        if not {"meta", "changes"} <= tables:
            raise self._error(FOREIGN)
        match self.query("SELECT value FROM meta WHERE name = 'format'"):
            case [(str(found),)] if found.isdecimal():
                if int(found) > FORMAT:
                    raise self._error(
                        f"was written by a newer answerpick (format {found}; this one reads up to {FORMAT}). Upgrade "
                        "answerpick to open it"
                    )
                return int(found)
        raise self.damaged()


def missing(shown: object) -> StoreError:
    return StoreError(
        f"There is no knowledge base {shown}. Make one with `answerpick import {shown} FILE`, or restore a backup."
    )


def closed() -> StoreError:
    return StoreError("The knowledge base has been closed. Open it again.")
