"""Rows, from a file of any format, gathered into entries."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from answerpick.errors import InputError
from answerpick.formats import restrictions
from answerpick.records import Entry, Reading, Skipped, Withheld

_HOW_TO_INCLUDE = "Entries with an access list were left out. `import --include-restricted` gives them to every asker."


def as_text(value: object) -> str:
    """A cell or a JSON scalar as a person would type it: 1.0 is "1", and a date has no midnight after it."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        # Spreadsheets show 15 digits; any further ones are the noise of binary fractions.
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return str(value).removesuffix(" 00:00:00")


def both(first: str, second: str) -> str:
    """Two places in one phrase, such as "rows 4 and 9"."""
    (unit, number), (_, other) = first.split(" ", 1), second.split(" ", 1)
    return f"{unit}s {number} and {other}" if number.isdigit() else f"{first} and {second}"


class Collector:
    """Accounts for every row: it begins an entry, joins the entry that has its id, or is skipped."""

    def __init__(self, *, include_restricted: bool = False) -> None:
        self._include_restricted = include_restricted
        self.notes: list[str] = []
        self._entries: list[Entry] = []
        self._places: list[str] = []
        self._skipped: list[Skipped] = []
        self._position_of: dict[str, int] = {}
        self._later: dict[int, list[tuple[str, Entry]]] = {}
        self._withheld: list[Withheld] = []
        self._withheld_at: dict[str, str] = {}
        self._lost: Counter[str] = Counter()

    def skip(self, place: str, reason: str) -> None:
        """Record a row that gives nothing."""
        self._skipped.append(Skipped(place, reason))

    def lose(self, what: str, count: int = 1) -> None:
        """Record something that a row has and an entry cannot."""
        if count:
            self._lost[what] += count

    def withholds(self, place: str, entry_id: str, texts: Iterable[str], marks: Iterable[tuple[str, str]]) -> bool:
        """Whether a row's `restrictions` keep it out. It is then skipped, as is every other row with its id."""
        reasons = {name: reason for name, text in marks if (reason := restrictions.reason(name, text))}
        binding = [name for name in reasons if not (self._include_restricted and restrictions.is_access_list(name))]
        if not binding:
            self.lose("access lists, so anyone may be given those answers", bool(reasons))
            return False
        self.skip(place, reasons[binding[0]])
        self._withheld.append(Withheld(entry_id, tuple(texts)))
        self._withheld_at.setdefault(entry_id, place)
        if restrictions.is_access_list(binding[0]) and _HOW_TO_INCLUDE not in self.notes:
            self.notes.append(_HOW_TO_INCLUDE)
        return True

    def add(self, place: str, entry_id: str, questions: list[str], answer: str, metadata: dict[str, str]) -> None:
        """Take one row."""
        if not answer.strip() and not any(map(str.strip, questions)):
            self.skip(place, "no question or answer" if entry_id or metadata else "blank")
            return
        try:
            entry = Entry(entry_id, questions, answer, metadata)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if entry_id in self._position_of:
            self._later.setdefault(self._position_of[entry_id], []).append((place, entry))
            return
        if entry_id:
            self._position_of[entry_id] = len(self._entries)
        self._entries.append(entry)
        self._places.append(place)

    def reading(self) -> Reading:
        """The entries, in the order in which they began."""
        entries, places, merged, skipped = [], [], 0, self._skipped.copy()
        withheld = self._withheld.copy()
        for position, (place, entry) in enumerate(zip(self._places, self._entries, strict=True)):
            later = self._later.get(position, ())
            if entry.id and entry.id in self._withheld_at:
                reason = f"it has the id of {self._withheld_at[entry.id]}, which was left out"
                skipped += [Skipped(each, reason) for each, _ in [(place, entry), *later]]
                withheld += [Withheld(entry.id, (*row.questions, row.answer)) for _, row in [(place, entry), *later]]
                continue
            entries.append(_merge([(place, entry), *later]) if later else entry)
            places.append(place)
            merged += len(later)
        lost = "; ".join(f"{what} ({count:,})" for what, count in self._lost.items())
        notes = [*self.notes, *([f"Not carried over: {lost}."] if lost else []), *_gaps(entries)]
        return Reading(entries, places, merged, skipped, notes, withheld)


def _merge(rows: list[tuple[str, Entry]]) -> Entry:
    first = rows[0][1]
    answer, answer_place = "", ""
    metadata: dict[str, tuple[str, str]] = {}

    def conflict(places: str, what: str, fix: str) -> InputError:
        return InputError(f'{places} both have id "{first.id}" but different {what}. {fix}. Nothing was imported.')

    for place, row in rows:
        if not answer.strip() and row.answer:
            answer, answer_place = row.answer, place
        elif row.answer.strip() and row.answer != answer:
            raise conflict(both(answer_place, place), "answers", "Give one of them another id")
        for key, value in row.metadata.items():
            known, known_place = metadata.setdefault(key, (value, place))
            if known != value:
                fix = "Make them agree, remove that column, or give one of them another id"
                raise conflict(both(known_place, place), f'values of "{key}"', fix)
    questions = [question for _, row in rows for question in row.questions]
    return replace(first, questions=questions, answer=answer, metadata={k: v for k, (v, _) in metadata.items()})


def _gaps(entries: list[Entry]) -> list[str]:
    """Notes on missing text, which is how a column that was taken for metadata shows."""
    lacking = {
        "answer": sum(not entry.answer for entry in entries),
        "question": sum(not entry.questions and bool(entry.metadata) for entry in entries),
    }
    return [
        f"{count:,} of {len(entries):,} entries have no {what}. If another column holds it, use --{what}-column."
        for what, count in lacking.items()
        if count
    ]
