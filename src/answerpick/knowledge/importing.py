"""Plans an import: which entry each row is, and whose words win."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from answerpick.errors import InputError
from answerpick.knowledge.edits import Plan, Report, counted, listed, record, with_new_id
from answerpick.records import Entry, Reading, Withheld
from answerpick.store import EDITOR, Store, Stored

T = TypeVar("T")


def plan_import(
    store: Store, files: Sequence[tuple[Path, Reading]], *, prefix: str, replaces: Sequence[str], sync: bool
) -> Plan:
    """A file replaces only what came from it, from the sources that it `replaces`, or from a file imported with it."""
    sources = list(store.sources())
    replaced = [_source_called(name, sources) for name in replaces]
    together = {str(path) for path, _ in files}
    claimed: dict[str, str] = {}
    steps = []
    for path, reading in files:
        ours = [s for s in sources if s == str(path) or s in replaced or _moved(store, s, path, reading)]
        old = {stored.entry.id: stored for s in ours for stored in store.entries(s) if stored.entry.id not in claimed}
        entries = _identify(reading.entries, list(old.values()), prefix, store, claimed)
        others = store.get([entry.id for entry in entries if entry.id not in old])
        for entry, place in zip(entries, reading.places, strict=True):
            if entry.id in claimed:
                raise _taken(path, place, entry.id, claimed[entry.id])
            if entry.id in others and others[entry.id].source not in together:
                raise _taken(path, place, entry.id, others[entry.id].source)
        old |= others
        new = {entry.id: Stored(_merge(old.get(entry.id), entry), str(path), entry) for entry in entries}
        claimed.update(dict.fromkeys(new, str(path)))
        steps.append((path, reading, old, new))

    plan = Plan(f"import of {', '.join(path.name for path, _ in files)}")
    for path, reading, old, new in steps:
        missing = [id for id, stored in old.items() if id not in claimed and stored.source != EDITOR]
        claimed.update(dict.fromkeys(missing, str(path)))
        removed = missing if sync else _now_restricted([old[id] for id in missing], reading.withheld, prefix)
        notes = [*reading.notes, *_editors_notes(old, new)]
        gone = set(removed)
        if kept := [id for id in missing if id not in gone]:
            notes.append(f"Kept {counted(len(kept))} no longer in the file: {listed(kept)}. --sync removes them.")
        report = Report(str(path), removed=removed, merged=reading.merged, skipped=reading.skipped, notes=notes)
        record(plan, report, old, new)
    return plan


def _now_restricted(missing: Sequence[Stored], withheld: Sequence[Withheld], prefix: str) -> list[str]:
    """A row that has become restricted looks missing, and must not stay published."""
    ids = {prefix + row.id for row in withheld if row.id}
    texts = {text for row in withheld for text in row.texts if text}
    last = {stored.entry.id: stored.imported or stored.entry for stored in missing}
    return [id for id, entry in last.items() if id in ids or not texts.isdisjoint((*entry.questions, entry.answer))]


def _editors_notes(old: dict[str, Stored], new: dict[str, Stored]) -> list[str]:
    kept = [id for id, stored in new.items() if stored.entry != stored.imported]
    edited = {id: s.entry.answer for id, s in old.items() if s.imported and s.entry.answer != s.imported.answer}
    lost = [id for id, answer in edited.items() if id in new and new[id].entry.answer != answer]
    texts = ("Kept editors' changes to {}: {}.", "The file's newer answer replaced an editor's in {}: {}.")
    return [text.format(counted(len(ids)), listed(ids)) for text, ids in zip(texts, (kept, lost), strict=True) if ids]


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
    # Rows that differ only in their answers, several of which were corrected at once, are paired in order.
    (lambda entry: entry.questions and (entry.questions, frozenset(entry.metadata.items())), False),
]
_MOST_COMPARISONS = 100_000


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
    for place, id in _reworded(entries, free).items():
        entries[place] = replace(entries[place], id=id)
    copies: Counter[str] = Counter()
    for place, entry in enumerate(entries):
        if not entry.id:
            entries[place] = with_new_id(
                entry, lambda new: new.id in taken or new.id in claimed or bool(store.get([new.id])), prefix, copies
            )
    return entries


def _reworded(entries: Sequence[Entry], free: dict[str, Entry]) -> dict[int, str]:
    """The old id of each row that has no id and no question, and whose answer is mostly that of one old entry."""
    new = {place: entry for place, entry in enumerate(entries) if not entry.id and not entry.questions}
    old = {id: entry for id, entry in free.items() if not entry.questions}
    if not 0 < len(new) * len(old) <= _MOST_COMPARISONS:
        return {}
    runs = {
        entry.answer: {entry.answer[i : i + 3] for i in range(len(entry.answer))}
        for entry in (*new.values(), *old.values())
    }
    shares = [
        (len(runs[row.answer] & runs[entry.answer]) / len(runs[row.answer] | runs[entry.answer]), place, id)
        for place, row in new.items()
        for id, entry in old.items()
        if row.metadata == entry.metadata
    ]
    found: dict[int, str] = {}
    for share, place, id in sorted(shares, reverse=True):
        if share >= 0.5 and place not in found and id in old:
            found[place] = id
            del old[id]
    return found


def _moved(store: Store, source: str, path: Path, reading: Reading) -> bool:
    """Whether a source that is gone has this file's name, and mostly its content."""
    if source == EDITOR or Path(source).name != path.name or Path(source).exists():
        return False
    texts = {text for entry in reading.entries for text in (*entry.questions, entry.answer) if text}
    found = [not texts.isdisjoint((*s.entry.questions, s.entry.answer)) for s in store.entries(source)]
    return sum(found) * 2 > len(found)


def _source_called(name: str, sources: Sequence[str]) -> str:
    found = [s for s in sources if s in (name, str(Path(name).resolve()))] or [
        s for s in sources if Path(s).name == name
    ]
    if len(found) != 1:
        raise InputError(
            f"--replaces {name} must name one of the sources: {', '.join(found or sources) or 'there are none'}."
        )
    return found[0]


def _taken(path: Path, place: str, id: str, owner: str) -> InputError:
    return InputError(
        f'{path.name}: {place} has id "{id}", which already belongs to {"an editor" if owner == EDITOR else owner}. '
        f"To keep both, import this file with --id-prefix {path.name.partition('.')[0]}- . If it is a newer version "
        f"of that source, use --replaces {owner}. Nothing was imported."
    )
