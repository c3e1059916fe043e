"""The store's logic: entries, a numbered log of changes, and vectors."""

import hashlib
import json
import secrets
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from datetime import UTC, datetime

from answerpick.errors import StoreError
from answerpick.store.location import Location
from answerpick.store.opening import connect
from answerpick.store.rows import Change, Kind, Settings, Stored
from answerpick.text.language import language_of

_CHANGES = "SELECT number, token, time, kind, summary, settings FROM changes"
_START = Change(0, "", "", "edit", "", Settings())


class Store:
    """Reads are each consistent; wrap several in `reading()`. `commit`, `undo` and `forget` are each atomic."""

    def __init__(self, location: Location, *, create: bool) -> None:
        self.database = connect(location, create=create)
        try:
            self.database.migrate(create=create)
            self.name = str(self.remark("name"))
        except BaseException:
            self.database.close()
            raise

    def reading(self) -> AbstractContextManager[None]:
        return self.database.transaction(write=False)

    def writing(self) -> AbstractContextManager[None]:
        return self.database.transaction(write=True)

    def entries(self, source: str | None = None) -> list[Stored]:
        """All entries, or one source's, in the order in which they were first added."""
        where, values = ("", ()) if source is None else ("WHERE source = ?", (source,))
        rows = self.database.query(f"SELECT body FROM entries {where} ORDER BY position", *values)
        return [self._stored(body) for (body,) in rows]

    def pages(self, size: int) -> Iterator[list[Stored]]:
        """All entries in order, each page read by itself so that writers can get in between."""
        last, sql = 0, "SELECT position, body FROM entries WHERE position > ? ORDER BY position LIMIT ?"
        while rows := self.database.query(sql, last, size):
            last = rows[-1][0]
            yield [self._stored(body) for _, body in rows]

    def count(self) -> int:
        return int(self.database.query("SELECT count(*) FROM entries")[0][0])

    def get(self, ids: Sequence[str]) -> dict[str, Stored]:
        """Those of `ids` that exist."""
        rows = self.database.query_keys("SELECT id, body FROM entries WHERE id IN ({keys})", ids)
        return {id: self._stored(body) for id, body in rows}

    def sources(self) -> dict[str, int]:
        return dict(sorted(self.database.query("SELECT source, count(*) FROM entries GROUP BY source")))

    def languages(self) -> dict[str, int]:
        return dict(self.database.query("SELECT language, count(*) FROM entries GROUP BY language"))

    def remark(self, name: str) -> str | None:
        """A value kept beside the log, which undo leaves alone."""
        return next((value for (value,) in self.database.query("SELECT value FROM meta WHERE name = ?", name)), None)

    def set_remark(self, name: str, value: str) -> None:
        self.database.query(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = ?", name, value, value
        )

    def head(self) -> Change:
        """The latest change; number 0 if there has been none."""
        return next(iter(self.log(1)), _START)

    def log(self, limit: int) -> list[Change]:
        """The latest changes, newest first."""
        return self._changes("ORDER BY number DESC LIMIT ?", limit)

    def touched_since(self, number: int, token: str) -> list[str] | None:
        """The ids that later changes touched. None if that state is not in this store's past, or was forgotten."""
        with self.reading():
            known = self._changes("WHERE number = ? AND token = ?", number, token) or not (number or self.head().number)
            if not known or self._changes("WHERE number > ? AND kind = 'forget'", number):
                return None
            return sorted({id for (id,) in self.database.query("SELECT id FROM history WHERE change > ?", number)})

    def commit(self, summary: str, edits: Mapping[str, Stored | None], settings: Settings) -> None:
        """Log one change that writes each id's new value; None removes the entry."""
        with self.writing():
            self._write(self._log("edit", summary, settings), edits, {})

    def undo(self, after: int = 0) -> Change:
        """Log a change that reverses the latest one still in force, if its number is above `after`, and return it."""
        with self.writing():
            target = next(iter(self._changes("WHERE kind != 'undo' AND undone = 0 ORDER BY number DESC LIMIT 1")), None)
            if target is None or target.number <= after:
                raise StoreError("There is nothing to undo.")
            if target.kind == "forget":
                raise StoreError("The last change erased entries for good, so undo cannot go back past it.")
            before = next(iter(self._changes("WHERE number = ?", target.number - 1)), _START)
            rows = self.database.query("SELECT id, position, body FROM history WHERE change = ?", target.number)
            self.database.query("UPDATE changes SET undone = 1 WHERE number = ?", target.number)
            self._write(
                self._log("undo", f"undo of change {target.number}", before.settings),
                {id: self._stored(body) if body else None for id, _, body in rows},
                {id: position for id, position, _ in rows},
            )
            return target

    def versions(self, ids: Sequence[str]) -> list[Stored]:
        """Every present and past version of these entries."""
        return [
            self._stored(body)
            for table in ("entries", "history")
            for (body,) in self.database.query_keys(f"SELECT body FROM {table} WHERE id IN ({{keys}})", ids)
            if body
        ]

    def forget(self, summary: str, ids: Sequence[str], kept: Container[bytes], settings: Settings) -> None:
        """Erase entries, their history, every model, and all vectors but those `kept`. SQLite zeroes the space."""
        with self.writing():
            self._log("forget", summary, settings)
            self._delete("entries", "id", ids)
            self._delete("history", "id", ids)
            self.database.query("DELETE FROM models")
            digests = self.database.query("SELECT digest FROM vectors")
            self._delete("vectors", "digest", [digest for (digest,) in digests if digest not in kept])

    def vectors(self, model: str, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those of the texts' vectors that are stored."""
        sql = "SELECT digest, vector FROM vectors WHERE model = ? AND digest IN ({keys})"
        return dict(self.database.query_keys(sql, digests, model))

    def has_vectors(self, model: str, digests: Sequence[bytes]) -> set[bytes]:
        sql = "SELECT digest FROM vectors WHERE model = ? AND digest IN ({keys})"
        return {digest for (digest,) in self.database.query_keys(sql, digests, model)}

    def put_vectors(self, model: str, vectors: Mapping[bytes, bytes]) -> None:
        with self.writing():
            self.database.run_many(
                "INSERT INTO vectors VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                ((model, digest, vector) for digest, vector in vectors.items()),
            )

    def model(self, name: str) -> bytes:
        for (body,) in self.database.query("SELECT body FROM models WHERE name = ?", name):
            if _checksum(body) == name:
                return bytes(body)
        raise StoreError(
            f"The learned model in {self.database.shown} is damaged. Undo the learning, or restore a backup."
        )

    def put_model(self, body: bytes) -> str:
        """Store a learned model, and return its name, which is its checksum."""
        sql = "INSERT INTO models VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET body = excluded.body"
        self.database.query(sql, name := _checksum(body), body)
        return name

    def _delete(self, table: str, column: str, keys: Sequence[object]) -> None:
        list(self.database.query_keys(f"DELETE FROM {table} WHERE {column} IN ({{keys}})", keys))

    def _log(self, kind: Kind, summary: str, settings: Settings) -> int:
        number = self.head().number + 1
        time = datetime.now(UTC).isoformat(timespec="seconds")
        values = (number, secrets.token_hex(8), time, kind, summary, json.dumps(asdict(settings)))
        self.database.query("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, 0)", *values)
        return number

    def _write(self, change: int, edits: Mapping[str, Stored | None], positions: Mapping[str, int]) -> None:
        rows = self.database.query_keys("SELECT id, position, body FROM entries WHERE id IN ({keys})", list(edits))
        old = {id: (position, body) for id, position, body in rows}
        self.database.insert("history", 4, ((change, id, *old.get(id, (None, None))) for id in edits))
        self._delete("entries", "id", list(old))
        [(last,)] = self.database.query("SELECT coalesce(max(position), 0) FROM entries")
        kept = {**positions, **{id: position for id, (position, _) in old.items()}}
        last = max([last, *(position or 0 for position in kept.values())])
        self.database.insert(
            "entries",
            5,
            (
                (id, kept.get(id) or next_free, stored.source, language_of(stored.entry), stored.to_json())
                for next_free, (id, stored) in enumerate(edits.items(), last + 1)
                if stored
            ),
        )

    def _changes(self, clause: str, *values: object) -> list[Change]:
        rows = self.database.query(f"{_CHANGES} {clause}", *values)
        try:
            return [Change(*row[:5], settings=Settings.from_json(row[5])) for row in rows]  # type: ignore[misc]
        except (ValueError, TypeError, KeyError) as error:
            raise self.database.damaged() from error

    def _stored(self, body: str) -> Stored:
        try:
            return Stored.from_json(body)
        except (ValueError, TypeError, KeyError) as error:
            raise self.database.damaged() from error


def _checksum(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:24]
