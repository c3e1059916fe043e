"""A knowledge base in one SQLite file, or in memory."""

import sqlite3
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from answerpick.store import database
from answerpick.store.database import PATIENCE_SECONDS, WAIT_SECONDS, Database, Unavailable, Values

_ADVICE = {
    "SQLITE_CANTOPEN": "cannot be opened. Check that its folder exists and that you may use it",
    "SQLITE_FULL": database.FULL,
    "SQLITE_IOERR": "cannot be read or written. Check the disk and its free space",
    "SQLITE_NOTADB": database.FOREIGN,
    "SQLITE_READONLY": "is read-only. Copy it to a folder that you can write to",
}
# A file that SQLite makes among the temporary files, and that no other program can open.
_NAMELESS = ""


class Sqlite(Database):
    """It keeps the rollback journal: the file is then whole between transactions, and opens in a read-only folder."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self.path = path.resolve() if path else None
        self.shown = str(self.path or "The knowledge base")
        self._own_writes = -1
        self._patience, self._wait = PATIENCE_SECONDS, WAIT_SECONDS
        self._closed = False
        with self._guarded():
            self._connection = _connect(path or ":memory:")
            try:
                self._connection.execute("PRAGMA secure_delete = ON")
                # Deleting the journal is what commits, so the folder must reach the disk too.
                self._connection.execute("PRAGMA synchronous = EXTRA")
                self._check_size()
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def run_many(self, sql: str, rows: Iterable[Values]) -> None:
        with self._guarded():
            self._connection.executemany(sql, rows)

    def insert(self, table: str, width: int, rows: Iterable[Values]) -> None:
        self.run_many(f"INSERT INTO {table} VALUES ({','.join('?' * width)})", rows)

    def stream(self, sql: str, size: int) -> Generator[list[Any], None, None]:
        with self._guarded(), closing(self._connection.execute(sql)) as cursor:
            while rows := cursor.fetchmany(size):
                yield rows

    @contextmanager
    def frozen(self) -> Iterator[Database]:
        """A reader holds writers back, so the pages are copied first, which is far quicker than reading the rows."""
        with closing(Sqlite(None)) as copy:
            copy._connection.close()
            copy._connection, copy.shown = self._copied(_NAMELESS), self.shown
            with copy.transaction(write=False):
                yield copy

    def version(self) -> object:
        with self._lock:
            # An edit made through this connection must show, however long that takes.
            own_writes = -1 if self._closed else self._connection.total_changes
            with self._guarded(self._patience if own_writes == self._own_writes else WAIT_SECONDS):
                self._patience = 0  # Once one question has waited in vain, the next need not.
                [(others_writes,)] = self._connection.execute("PRAGMA data_version").fetchall()
            self._patience, self._own_writes = PATIENCE_SECONDS, own_writes
            return others_writes, own_writes

    @property
    def place(self) -> object:
        return self.path

    def detach(self) -> None:
        """Go on with a private copy in memory, leaving the file as it is."""
        with self._lock, closing(self._connection):
            self._connection, self.path = self._copied(":memory:"), None

    def _copied(self, name: str) -> sqlite3.Connection:
        # The read lock is taken here, since `backup` would wait for it without end.
        with self.transaction(write=False), self._guarded():
            self._tables()
            self._connection.backup(copy := _connect(name))
        return copy

    def _tables(self) -> set[str]:
        return {name for (name,) in self.query("SELECT name FROM sqlite_master")}

    def _define(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self.query(statement)

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[None]:
        with self._guarded():
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._connection:
                yield

    def _check_size(self) -> None:
        """SQLite notices missing pages, but reads the missing end of the last one as zeros."""
        with self.transaction(write=False), suppress(OSError):
            [(size,)] = self.query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            if self.path and self.path.stat().st_size < size:
                raise self.damaged()

    @contextmanager
    def _guarded(self, wait: int = WAIT_SECONDS) -> Iterator[None]:
        with self._lock:
            try:
                if wait != self._wait:
                    self._connection.execute(f"PRAGMA busy_timeout = {wait * 1000}")
                    self._wait = wait
                yield
            except sqlite3.ProgrammingError as error:
                raise database.closed() from error
            except sqlite3.Error as error:
                code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
                if code == "SQLITE_BUSY":
                    raise self._error(database.BUSY, Unavailable) from error
                raise self._error(_ADVICE.get(code, database.DAMAGED)) from error


def _connect(name: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(name, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
