"""Reading and editing entries, their history, and what an edit would do."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from answerpick import records
from answerpick.knowledge.desk import Logged, version_of
from answerpick.server.routes.shapes import Body, Name, Result, Text, Texts, TheService
from answerpick.server.settings import MAX_BATCH
from answerpick.store import Stored

router = APIRouter(tags=["entries"])
_MOST_CHANGES, _MOST_REPLAYED = 50, 400
_MOST_FOUND = 20


class Content(Body):
    """An entry needs at least one question or an answer."""

    questions: Texts = Field([], examples=[["Is flood damage covered?"]])
    answer: Text = Field("", examples=["Only with the add-on."])
    metadata: dict[Name, Text] = Field({}, max_length=MAX_BATCH)

    def entry(self, id: str) -> records.Entry:
        return records.Entry(id, self.questions, self.answer, self.metadata)


class NewEntry(Content):
    id: Name = Field("", description="Made from the content if it is left out.")


class Edit(Content):
    version: Name | None = Field(None, description="The version that this replaces. Without it the entry must be new.")


class Entry(BaseModel):
    id: str
    questions: list[str]
    answer: str
    metadata: dict[str, str]
    version: str

    @classmethod
    def of(cls, entry: records.Entry) -> "Entry":
        return cls(**entry.to_dict(), version=version_of(entry))


class Saved(Entry):
    notes: Sequence[str]


class Listed(Entry):
    source: str = Field(description='The name of its file, or "editor".')


class Page(BaseModel):
    total: int
    entries: list[Listed]


class Change(BaseModel):
    number: int
    time: str
    summary: str
    undone: bool
    before: Entry | None = Field(description="In an entry's history, the entry as this change found it.")


class Changes(BaseModel):
    changes: list[Change]
    undoable: int | None = Field(description="The change that can be undone next.")


class Undo(Body):
    change: int


class Rehearsal(Body):
    id: Name = ""
    entry: Content | None = Field(description="What would be saved, or null for a removal.")


class Difference(BaseModel):
    times: int
    before: Result
    after: Result


class Replay(BaseModel):
    replayed: int
    changed: list[Difference]


@router.get("/v1/entries")
def list_entries(
    service: TheService,
    search: Name = "",
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_BATCH)] = 50,
) -> Page:
    """Entries in order. With `search`, the one with that id and then the nearest in words and meaning."""
    if not search.strip():
        return Page(total=len(service.kb), entries=[_listed(each) for each in service.desk.page(offset, limit)])
    ids = list(dict.fromkeys([search.strip(), *(hit.id for hit in service.kb.ask(search, top=_MOST_FOUND).hits)]))
    stored = service.desk.get(ids)
    found = [_listed(stored[id]) for id in ids if id in stored]
    return Page(total=len(found), entries=found[offset:][:limit])


@router.post("/v1/entries", status_code=201)
def add_entry(body: NewEntry, service: TheService) -> Saved:
    """Add an entry. An id that is in use is refused with 409."""
    return _save(service, body.entry(body.id), None)


@router.get("/v1/entries/{id:path}")
def get_entry(id: Name, service: TheService) -> Listed:
    return _listed(service.desk.require(id))


@router.put("/v1/entries/{id:path}")
def save_entry(id: Name, body: Edit, service: TheService) -> Saved:
    """Replace an entry. If someone changed it after `version` was read, this is refused with 409."""
    return _save(service, body.entry(id), body.version)


@router.delete("/v1/entries/{id:path}", status_code=204)
def remove_entry(id: Name, version: Name, service: TheService) -> None:
    """Remove an entry, unless someone changed it after `version` was read."""
    service.desk.remove(id, version)


@router.get("/v1/changes")
def list_changes(service: TheService, id: Name | None = None) -> Changes:
    """The latest changes, newest first: all, or those that touched the entry `id`."""
    logged = service.desk.changes(_MOST_CHANGES) if id is None else service.desk.history(id, _MOST_CHANGES)
    return Changes(changes=[_change(each) for each in logged], undoable=service.desk.undoable())


@router.post("/v1/undo", status_code=204)
def undo(body: Undo, service: TheService) -> None:
    """Reverse a change. It must be the latest in force, so that nobody undoes work that they have not seen."""
    service.desk.undo(body.change)


@router.post("/v1/replay", response_model_exclude_unset=True)
def replay(body: Rehearsal, service: TheService) -> Replay:
    """Ask past questions with and without an edit, and list those whose outcome differs. Nothing is saved."""
    id = body.id or "new entry"
    past = service.log.past(id, _MOST_REPLAYED)
    asked = [(each.question, each.where) for each in past]
    if len(asked) < _MOST_REPLAYED:
        seen = {each.question for each in past}
        others = sorted((e for e in service.examples.all() if e.question not in seen), key=lambda e: id not in e.ids)
        asked += [(example.question, {}) for example in others[: _MOST_REPLAYED - len(asked)]]
    times = [each.times for each in past] + [0] * (len(asked) - len(past))
    results = service.desk.rehearse(id, body.entry.entry(id) if body.entry else None, asked)
    changed = [
        Difference(times=count, before=Result(**before.to_dict()), after=Result(**after.to_dict()))
        for count, (before, after) in zip(times, results, strict=True)
        if _outcome(before) != _outcome(after)
    ]
    return Replay(replayed=len(asked), changed=sorted(changed, key=lambda each: -each.times))


def _outcome(result: records.Result) -> tuple[Any, ...]:
    return (result.hits[0].id, result.answer) if result.decision == "answer" else (result.decision,)


def _save(service: TheService, entry: records.Entry, version: str | None) -> Saved:
    saved, report = service.desk.save(entry, version)
    return Saved(**dict(Entry.of(saved)), notes=report.notes)


def _listed(stored: Stored) -> Listed:
    return Listed(**dict(Entry.of(stored.entry)), source=PurePath(stored.source).name)


def _change(logged: Logged) -> Change:
    before = Entry.of(logged.before) if logged.before else None
    return Change(number=logged.number, time=logged.time, summary=logged.summary, undone=logged.undone, before=before)
