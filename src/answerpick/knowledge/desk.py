"""Editing for several people at once: versions, history, edits that never overwrite unseen work, and rehearsals."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from answerpick import cache
from answerpick.errors import InputError
from answerpick.knowledge import edits, writing
from answerpick.knowledge.asking import Answerer, Asked
from answerpick.knowledge.edits import Plan, Report
from answerpick.knowledge.following import Follower
from answerpick.progress import silent
from answerpick.records import Entry, Filter, Result
from answerpick.store import Store, Stored


class Conflict(InputError):
    """Someone else changed it first."""


class Missing(InputError):
    """No entry has the id."""


@dataclass(frozen=True, slots=True)
class Logged:
    """A change as an editor sees it. In an entry's history, `before` is what the change found there."""

    number: int
    time: str
    kind: str
    summary: str
    undone: bool
    before: Entry | None = None


def version_of(entry: Entry) -> str:
    """A name for exactly this content."""
    return cache.key(json.dumps(entry.to_dict(), sort_keys=True))


class Desk:
    """Each edit checks the version that its author saw inside the store's lock, so this holds across processes."""

    def __init__(self, store: Store, follower: Follower) -> None:
        self._store = store
        self._follower = follower

    @property
    def name(self) -> str:
        """A random name that the knowledge base keeps for life."""
        return self._store.name

    def get(self, ids: Sequence[str]) -> dict[str, Stored]:
        return self._store.get(ids)

    def require(self, id: str) -> Stored:
        for stored in self._store.get([id]).values():
            return stored
        raise Missing(f'No entry has the id "{id[:100]}". It may have been removed.')

    def page(self, offset: int, limit: int) -> list[Stored]:
        """Entries in the order in which they were first added."""
        rows = self._store.database.query("SELECT body FROM entries ORDER BY position LIMIT ? OFFSET ?", limit, offset)
        return [Stored.from_json(body) for (body,) in rows]

    def changes(self, limit: int) -> list[Logged]:
        """The latest changes, newest first."""
        sql = "SELECT number, time, kind, summary, undone FROM changes ORDER BY number DESC LIMIT ?"
        return [Logged(n, at, kind, what, bool(undone)) for n, at, kind, what, undone in self._rows(sql, limit)]

    def history(self, id: str, limit: int) -> list[Logged]:
        """The latest changes that touched an entry, newest first."""
        sql = """SELECT number, time, kind, summary, undone, body FROM history JOIN changes ON number = history.change
            WHERE id = ? ORDER BY number DESC LIMIT ?"""
        return [
            Logged(n, at, kind, what, bool(undone), Stored.from_json(body).entry if body else None)
            for n, at, kind, what, undone, body in self._rows(sql, id, limit)
        ]

    def save(self, entry: Entry, version: str | None) -> tuple[Entry, Report]:
        """Replace the entry that has this `version`, or with None add a new one. It is returned with its id."""

        def plan() -> Plan:
            if entry.id:
                self._expect(entry.id, version)
            return edits.plan_add(self._store, [entry])

        report = self._apply(plan)
        return replace(entry, id=next(iter([*report.added, *report.updated, *report.unchanged]))), report

    def remove(self, id: str, version: str) -> Report:
        def plan() -> Plan:
            self.require(id)
            self._expect(id, version)
            return edits.plan_remove(self._store, [id])

        return self._apply(plan)

    def add_phrasings(self, id: str, questions: Sequence[str]) -> Report:
        """Adding overwrites nothing, so it needs no version."""

        def plan() -> Plan:
            entry = self.require(id).entry
            return edits.plan_add(self._store, [replace(entry, questions=[*entry.questions, *questions])])

        return self._apply(plan)

    def undoable(self) -> int | None:
        """The number of the change that `undo` would reverse."""
        sql = "SELECT number, kind FROM changes WHERE kind != 'undo' AND undone = 0 ORDER BY number DESC LIMIT 1"
        return next((number for number, kind in self._rows(sql) if kind != "forget"), None)

    def undo(self, number: int) -> None:
        with self._store.writing():
            if self.undoable() != number:
                raise Conflict(f"Change {number} is not the latest one in force, so it was not undone. Look again.")
            self._store.undo()

    def rehearse(
        self, id: str, entry: Entry | None, questions: Iterable[tuple[str, Filter]]
    ) -> list[tuple[Result, Result]]:
        """Each question's result now, and if `id` held `entry` or with None were removed. Nothing is written."""
        now = self._follower.current().answerer
        columns = self._follower.columns([entry] if entry else [], now.encoder)
        then = replace(now, index=now.index.edited([id], columns))
        read = [(now.read(question), where) for question, where in questions]
        return [(best_for(now, asked, where), best_for(then, asked, where)) for asked, where in read]

    def _expect(self, id: str, version: str | None) -> None:
        found = next((version_of(stored.entry) for stored in self._store.get([id]).values()), None)
        if found == version:
            return
        if version is None:
            raise Conflict(f'An entry has the id "{id}" already. To replace it, give its version. Nothing was changed.')
        what = "changed" if found else "removed"
        raise Conflict(f'Someone {what} the entry "{id}" after you read it. Read it again. Nothing was changed.')

    def _apply(self, planner: Callable[[], Plan]) -> Report:
        return writing.apply(self._store, planner, None, silent)[0]

    def _rows(self, sql: str, *values: object) -> list[Any]:
        return self._store.database.query(sql, *values)


def best_for(answerer: Answerer, asked: Asked, where: Filter, top: int = 1) -> Result:
    """The result for a past question, whose filter may name a key that no entry has any longer."""
    try:
        return answerer.answer(asked, top, answerer.index.allowed(where))
    except InputError:
        return Result(asked.question, "none", [])
