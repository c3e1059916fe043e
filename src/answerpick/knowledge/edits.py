"""Works out what an edit changes: the plan, and the report on it. Nothing here writes."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from answerpick.errors import InputError
from answerpick.records import Entry, Skipped
from answerpick.store import EDITOR, Store, Stored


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
        entry = given if given.id else with_new_id(given, lambda new: _holds_another(store, new))
        first, twin = named.setdefault(entry.id, (number, entry))
        if twin != entry:
            raise InputError(
                f'Entries {first} and {number} both have id "{entry.id}" but differ. Give one of them another id. '
                "Nothing was added."
            )
    old = store.get(list(named))
    new = {id: replace(old[id], entry=entry) if id in old else Stored(entry) for id, (_, entry) in named.items()}
    plan = Plan(f"edit of {counted(len(new))}")
    record(plan, Report(EDITOR), old, new)
    return plan


def plan_remove(store: Store, ids: Sequence[str]) -> Plan:
    found = store.get(ids)
    require_known([id for id in ids if id not in found])
    return Plan(f"removal of {counted(len(found))}", dict.fromkeys(found), [Report(EDITOR, removed=list(found))])


def require_known(unknown: Sequence[str]) -> None:
    if unknown:
        raise InputError(
            f"No entry has the id {listed(unknown)}. `answerpick list` shows the ids. Nothing was changed."
        )


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted."""
    return ", ".join(f'"{name}"' for name in names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")


def record(plan: Plan, report: Report, old: dict[str, Stored], new: dict[str, Stored]) -> None:
    plan.edits.update(dict.fromkeys(report.removed))
    plan.edits.update({id: stored for id, stored in new.items() if old.get(id) != stored})
    added = [id for id in new if id not in old]
    updated = [id for id in new if id in old and old[id].entry != new[id].entry]
    unchanged = [id for id in new if id in old and old[id].entry == new[id].entry]
    plan.reports.append(replace(report, added=added, updated=updated, unchanged=unchanged))


def with_new_id(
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


def counted(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"
