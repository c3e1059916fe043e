"""Works out what an edit changes: which entry each row is, and whose words win. Nothing here writes."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from answerpick.errors import InputError
from answerpick.records import Entry, Reading, Skipped
from answerpick.store import EDITOR, Store, Stored

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Report:
    """What became of everything in one edit or file. The first four fields list ids."""

    source: str
    added: Sequence[str] = ()
    updated: Sequence[str] = ()
    unchanged: Sequence[str] = ()
    removed: Sequence[str] = ()
    merged: int = 0
    skipped: Sequence[Skipped] = ()
    notes: Sequence[str] = ()


@dataclass(slots=True)
class Plan:
    """The new value of each id that changes; None removes it. `summary` goes in the log, so it quotes no entry."""

    summary: str
    edits: dict[str, Stored | None] = field(default_factory=dict)
    reports: list[Report] = field(default_factory=list)


def plan_add(store: Store, entries: Sequence[Entry]) -> Plan:
    """An editor's entries. Each replaces the one with its id, which still belongs to its file."""
    named: dict[str, tuple[int, Entry]] = {}
    for number, given in enumerate(entries, 1):
        if not isinstance(given, Entry):
            raise InputError(f"Item {number} is a {type(given).__name__}, not an Entry. Nothing was added.")
        entry = given if given.id else _with_new_id(given, lambda new: _holds_another(store, new))
        first, twin = named.setdefault(entry.id, (number, entry))
        if twin != entry:
            raise InputError(
                f'Entries {first} and {number} both have id "{entry.id}" but differ. Give one of them another id. '
                "Nothing was added."
            )
    old = store.get(list(named))
    new = {id: replace(old[id], entry=entry) if id in old else Stored(entry) for id, (_, entry) in named.items()}
    plan = Plan(f"edit of {_entries(len(new))}")
    _record(plan, Report(EDITOR), old, new)
    return plan


def plan_remove(store: Store, ids: Sequence[str]) -> Plan:
    found = store.get(ids)
    require_known([id for id in ids if id not in found])
    return Plan(f"removal of {_entries(len(found))}", dict.fromkeys(found), [Report(EDITOR, removed=list(found))])


def require_known(unknown: Sequence[str]) -> None:
    if unknown:
        raise InputError(
            f"No entry has the id {listed(unknown)}. `answerpick list` shows the ids. Nothing was changed."
        )


def plan_import(
    store: Store, files: Sequence[tuple[Path, Reading]], *, prefix: str, replaces: Sequence[str], sync: bool
) -> Plan:
    """Files' entries. A file replaces only what came from it, or from the sources that it `replaces`."""
    plan = Plan(f"import of {', '.join(path.name for path, _ in files)}")
    sources = store.sources()
    for name in replaces:
        if not any(_is_called(source, name) for source in sources):
            raise InputError(f"Nothing came from {name}. The sources are: {', '.join(sources) or 'none'}.")
    claimed: dict[str, str] = {}
    for path, reading in files:
        source = str(path)
        ours = [s for s in sources if s == source or _moved(s, path) or any(_is_called(s, n) for n in replaces)]
        old = {stored.entry.id: stored for s in ours for stored in store.entries(s) if stored.entry.id not in claimed}
        entries = _identify(reading.entries, list(old.values()), prefix, store, claimed)
        others = {id: stored.source for id, stored in store.get([e.id for e in entries if e.id not in old]).items()}
        for entry, place in zip(entries, reading.places, strict=True):
            if owner := claimed.get(entry.id) or others.get(entry.id):
                raise _taken(path, place, entry.id, owner)
        new = {entry.id: Stored(_merge(old.get(entry.id), entry), source, entry) for entry in entries}
        claimed.update(dict.fromkeys(new, source))

        missing = [id for id, stored in old.items() if id not in new and stored.source != EDITOR]
        notes = list(reading.notes)
        if missing and not sync:
            notes.append(
                f"Kept {_entries(len(missing))} no longer in the file: {listed(missing)}. --sync removes them."
            )
        if edited := [id for id, stored in new.items() if stored.entry != stored.imported]:
            notes.append(f"Kept editors' changes to {_entries(len(edited))}: {listed(edited)}.")
        report = Report(
            source, removed=missing if sync else (), merged=reading.merged, skipped=reading.skipped, notes=notes
        )
        _record(plan, report, old, new)
    return plan


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted."""
    return ", ".join(f'"{name}"' for name in names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")


def _record(plan: Plan, report: Report, old: dict[str, Stored], new: dict[str, Stored]) -> None:
    plan.edits.update(dict.fromkeys(report.removed))
    plan.edits.update({id: stored for id, stored in new.items() if old.get(id) != stored})
    added = [id for id in new if id not in old]
    updated = [id for id in new if id in old and old[id].entry != new[id].entry]
    unchanged = [id for id in new if id in old and old[id].entry == new[id].entry]
    plan.reports.append(replace(report, added=added, updated=updated, unchanged=unchanged))


def _merge(stored: Stored | None, new: Entry) -> Entry:
    """Apply what changed in the file since its last import, and leave the rest as editors have it."""
    if stored is None or stored.imported is None or stored.imported == stored.entry:
        return new
    last, current = stored.imported, stored.entry

    def pick(before: T, ours: T, theirs: T) -> T:
        return ours if theirs == before else theirs

    questions = [q for q in new.questions if q in current.questions or q not in last.questions]
    questions += [q for q in current.questions if q not in last.questions]
    if new.questions == last.questions:
        questions = list(current.questions)
    values = {
        key: pick(last.metadata.get(key), current.metadata.get(key), new.metadata.get(key))
        for key in {**new.metadata, **current.metadata}
    }
    answer = pick(last.answer, current.answer, new.answer)
    if not questions and not answer.strip():
        return new
    return Entry(new.id, questions, answer, {key: value for key, value in values.items() if value is not None})


_LIKENESSES: list[tuple[Callable[[Entry], Hashable], bool]] = [  # A key, and whether it must be unique.
    (lambda entry: (entry.questions, entry.answer, frozenset(entry.metadata.items())), False),
    (lambda entry: entry.questions[:1], True),
    (lambda entry: entry.questions and (entry.questions[:1], frozenset(entry.metadata.items())), True),
    (lambda entry: (entry.questions[:1], entry.answer), True),
]


def _identify(
    rows: Sequence[Entry], old: Sequence[Stored], prefix: str, store: Store, claimed: dict[str, str]
) -> list[Entry]:
    """Give every row its id: its own, that of the old entry that it is, or a new one."""
    entries = [replace(row, id=prefix + row.id) if row.id and prefix else row for row in rows]
    taken = {entry.id for entry in entries}
    free = {s.entry.id: s.imported or s.entry for s in old if s.entry.id not in taken}
    for likeness, unique in _LIKENESSES:
        waiting = {place: likeness(entry) for place, entry in enumerate(entries) if not entry.id}
        wanted = Counter(waiting.values())
        alike = defaultdict(list)
        for id, entry in reversed(free.items()) if waiting else ():
            alike[likeness(entry)].append(id)
        for place, key in waiting.items():
            if key and alike[key] and not (unique and wanted[key] + len(alike[key]) > 2):
                entries[place] = replace(entries[place], id=alike[key].pop())
                del free[entries[place].id]
    copies: Counter[str] = Counter()
    for place, entry in enumerate(entries):
        if not entry.id:
            entries[place] = _with_new_id(
                entry, lambda new: new.id in taken or new.id in claimed or bool(store.get([new.id])), prefix, copies
            )
    return entries


def _with_new_id(
    entry: Entry, in_use: Callable[[Entry], bool], prefix: str = "", copies: Counter[str] | None = None
) -> Entry:
    """The id is made from the content, so the same file gives the same ids anywhere."""
    stem = prefix + "e" + hashlib.sha256(json.dumps(entry.to_dict(), sort_keys=True).encode()).hexdigest()[:9]
    copies = Counter() if copies is None else copies
    while True:
        copies[stem] += 1
        named = replace(entry, id=stem if copies[stem] == 1 else f"{stem}-{copies[stem]}")
        if not in_use(named):
            return named


def _holds_another(store: Store, entry: Entry) -> bool:
    return any(stored.entry != entry for stored in store.get([entry.id]).values())


def _moved(source: str, path: Path) -> bool:
    return source != EDITOR and Path(source).name == path.name and not Path(source).exists()


def _is_called(source: str, name: str) -> bool:
    return name in (source, Path(source).name) or source == str(Path(name).resolve())


def _taken(path: Path, place: str, id: str, owner: str) -> InputError:
    return InputError(
        f'{path.name}: {place} has id "{id}", which already belongs to {"an editor" if owner == EDITOR else owner}. '
        f"To keep both, import this file with --id-prefix {path.name.partition('.')[0]}- . If it is a newer version "
        f"of that source, use --replaces {Path(owner).name}. Nothing was imported."
    )


def _entries(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"
