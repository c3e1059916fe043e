"""Copies a whole knowledge base from one database to another, while both are in use."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path

from answerpick.errors import InputError
from answerpick.progress import Progress
from answerpick.store.database import Database
from answerpick.store.location import Location
from answerpick.store.opening import connect
from answerpick.store.schema import TABLES

_ROWS_AT_ONCE = 5_000


def copy(source: Database, target: Location, *, replace: bool, progress: Progress) -> int:
    """Write one moment's state of `source` in one transaction, and return how many entries it has."""
    if target is None:
        raise InputError("A copy in memory would be lost at once. Name a file or an address.")
    with ExitStack() as stack:
        if isinstance(target, Path) and not target.exists():
            with suppress(OSError):  # Connecting explains it.
                target.touch(source.path.stat().st_mode & 0o666 | 0o600 if source.path else 0o600)
            stack.callback(_discard_if_empty, target)
        copied = stack.enter_context(closing(connect(target, create=True)))
        if copied.place == source.place:
            raise InputError(f"{copied.shown} is the knowledge base itself. Copy it to another place.")
        frozen = stack.enter_context(source.frozen())
        counts = {table: int(frozen.query(f"SELECT count(*) FROM {table}")[0][0]) for table in TABLES}
        done, total = 0, sum(counts.values())
        with copied.transaction(write=True):
            copied.migrate(create=True)
            if not replace and copied.query("SELECT 1 FROM changes LIMIT 1"):
                raise InputError(f"{copied.shown} already holds a knowledge base. To overwrite it, add --replace.")
            for table in TABLES:
                copied.query(f"DELETE FROM {table}")
                size = 1 if table == "models" else _ROWS_AT_ONCE
                with closing(frozen.stream(f"SELECT * FROM {table}", size)) as batches:
                    for rows in batches:
                        copied.insert(table, len(rows[0]), rows)
                        progress("Copying", done := done + len(rows), total)
        return counts["entries"]


def _discard_if_empty(file: Path) -> None:
    with suppress(OSError):
        if not file.stat().st_size:
            file.unlink()
