"""The one table reader and writer. A table format only turns its bytes into rows of cells, and back."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from answerpick.errors import InputError
from answerpick.formats import layout, restrictions
from answerpick.formats.layout import Layout
from answerpick.formats.rows import Collector, both
from answerpick.records import Columns, Entry, Example, Reading

HEADER_ROWS = 50
"""The header is looked for in this many rows."""

# U+2060 WORD JOINER is invisible, and makes a spreadsheet take the cell as text. The usual apostrophe could not be
# removed safely: people begin answers with one, as in "'+' adds a driver".
_LITERAL = "\u2060"
_METADATA = "metadata:"


class Sheet(NamedTuple):
    """Cells as a spreadsheet shows them, from row 1. Only a sheet that is one of several has a name."""

    rows: list[list[str]]
    name: str = ""
    hidden: bool = False


def read_entries(sheets: Sequence[Sheet], columns: Columns) -> Reading:
    """The entries of all the sheets that hold any."""
    collector = Collector()
    for table in _tables(sheets, columns, layout.of_entries, collector):
        questions, answer, entry_id, _ = table.layout
        keys = table.metadata_keys()
        marks = table.marks()
        for place, row in table.body():
            row_id = "" if entry_id is None else cell_text(row[entry_id])
            if marks and (reason := restrictions.reason((name, cell_text(row[i])) for name, i in marks)):
                collector.withhold(place, row_id, reason)
                continue
            collector.add(
                place,
                row_id,
                [cell_text(row[i]) for i in questions],
                "" if answer is None else cell_text(row[answer]),
                {key: cell_text(row[i]) for key, i in keys if row[i].strip()} if keys else {},
            )
    return collector.reading()


def read_examples(sheets: Sequence[Sheet], columns: Columns) -> list[Example]:
    """Rows with one question and different ids are one example. A row that is repeated whole counts again."""
    asked: list[str] = []
    times: Counter[tuple[str, str]] = Counter()
    most: Counter[str] = Counter()
    places: dict[str, dict[str, str]] = {}
    for table in _tables(sheets, columns, layout.of_examples, Collector()):
        for place, row in table.body():
            entry_id = "" if table.layout.id is None else cell_text(row[table.layout.id])
            questions = [cell_text(row[i]) for i in table.layout.questions if row[i].strip()]
            if entry_id and not questions:
                raise InputError(f"{place} has an id but no question. Add the question, or remove the row.")
            for question in questions:
                places.setdefault(question, {}).setdefault(entry_id, place)
                times[question, entry_id] += 1
                if times[question, entry_id] > most[question]:
                    most[question] += 1
                    asked.append(question)
    for place_of in places.values():
        if "" in place_of and len(place_of) > 1:
            pair = both(place_of[""], next(place for entry_id, place in place_of.items() if entry_id))
            raise InputError(f"{pair} have the same question, but only one has an id. Remove the wrong one.")
    return [Example(question, list(filter(None, places[question]))) for question in asked]


def find_header(rows: Sequence[Sequence[str]], columns: Columns) -> tuple[int, int]:
    """The header's position, and its `layout.likeness`."""
    top = rows[:HEADER_ROWS]
    scores = [layout.likeness(row, columns) for row in top]
    if max(scores, default=0) > 1:
        position = scores.index(max(scores))
    else:
        # One known name may be chance, such as the id "a", so it counts only where no wider row is above it.
        filled = [sum(bool(cell.strip()) for cell in row) for row in top]
        wide = next((i for i, count in enumerate(filled) if count > 1), len(top))
        position = max(range(len(top[: wide + 1])), key=lambda i: (scores[i], filled[i]), default=0)
    return position, scores[position] if scores else 0


def cells(entries: Sequence[Entry], formula_starts: tuple[str, ...] = ()) -> list[list[str]]:
    """A header and a row for each phrasing, which `read_entries` reads as `entries`."""
    cell = partial(as_cell, formula_starts=formula_starts)
    keys = list(dict.fromkeys(key for entry in entries for key in entry.metadata))
    # Rows without an id are never merged, so such an entry's phrasings stand side by side.
    width = max([1, *(len(entry.questions) for entry in entries if not entry.id)])
    header = ["id", "question", *(f"question{n + 1}" for n in range(1, width)), "answer"]
    header += [cell(_METADATA + key if _needs_prefix(key) else key) for key in keys]
    rows = [header]
    for entry in entries:
        entry_id, questions = entry.id and cell(entry.id), [cell(question) for question in entry.questions]
        first = [entry_id, *(questions + [""] * width)[: 1 if entry.id else width]]
        first += [""] * (width + 1 - len(first)) + [entry.answer and cell(entry.answer)]
        first += [cell(entry.metadata[key]) if key in entry.metadata else "" for key in keys]
        rows.append([_LITERAL + entry_id, *first[1:]] if first == header else first)
        if entry.id:
            rows += [[entry_id, question] + [""] * (len(header) - 2) for question in questions[1:]]
    return rows


def as_cell(text: str, formula_starts: tuple[str, ...]) -> str:
    """The cell that `cell_text` reads as `text`, and that no spreadsheet takes for a formula."""
    if text and cell_text(text) == text and not text.startswith(formula_starts):
        return text
    return _LITERAL + text + (_LITERAL if text[-1:].isspace() or text.endswith(_LITERAL) else "")


def _needs_prefix(key: str) -> bool:
    """Whether a column of this name would be read as something other than this metadata key."""
    return not key or key.startswith(_METADATA) or bool(layout.role(key)) or restrictions.is_mark(key)


def cell_text(cell: str) -> str:
    """A cell's text: trimmed and with plain line breaks, unless it is marked as literal."""
    cell = cell.strip()
    if cell[:1] == _LITERAL:
        return cell[1:].removesuffix(_LITERAL)
    return cell.replace("\r\n", "\n").replace("\r", "\n") if "\r" in cell else cell


class _Table:
    """A sheet whose header has been found."""

    def __init__(self, sheet: Sheet, start: int, found: Layout, collector: Collector) -> None:
        self.layout = found
        self._rows, self._start, self._collector = sheet.rows, start, collector
        self._header = sheet.rows[start]
        self._of_sheet = f' of sheet "{sheet.name}"' if sheet.name else ""

    def metadata_keys(self) -> list[tuple[str, int]]:
        """Each metadata key and its column."""
        keys = [(cell_text(self._header[i]).removeprefix(_METADATA), i) for i in self.layout.others]
        for key, count in Counter(key for key, _ in keys).items():
            if count > 1:
                raise InputError(f'{count} columns{self._of_sheet} are named "{key}". Give each its own name.')
        return keys

    def marks(self) -> list[tuple[str, int]]:
        """The name and position of each column that can restrict a row."""
        return [(name, i) for i, name in enumerate(map(cell_text, self._header)) if restrictions.is_mark(name)]

    def body(self) -> Iterator[tuple[str, list[str]]]:
        """The place and cells of each row below the header, at least as many cells as there are names."""
        header, start, skip = self._header, self._start, self._collector.skip
        width = max(i for i, name in enumerate(header) if name.strip()) + 1
        self._check_widths(width)
        for number, row in enumerate(self._rows, 1):
            place = f"row {number}{self._of_sheet}"
            if number > start + 1 and row != header:
                yield place, row if len(row) >= width else row + [""] * (width - len(row))
            elif number <= start:
                skip(place, "above the header" if _filled(row) else "blank")
            elif number > start + 1:
                skip(place, "repeats the header")

    def _check_widths(self, width: int) -> None:
        header, body = self._header, self._rows[self._start + 1 :]
        for i in range(width):
            if not header[i].strip() and any(_filled(row[i : i + 1]) for row in body):
                self._collector.notes.append(f"Column {i + 1}{self._of_sheet} has no name, and was left out.")
        if max(map(len, body), default=0) <= width:
            return
        # A row that alone has spare blank cells may have been pushed along by a stray separator.
        uneven = any(len(row) == len(header) and _filled(row) and not row[width - 1].strip() for row in body)
        for number, row in enumerate(body, self._start + 2):
            if _filled(row[width:]) or (uneven and len(row) > len(header) and _filled(row)):
                raise InputError(
                    f"row {number}{self._of_sheet} has more cells than the header's {width}. "
                    "Name every column, and put double quotes around text that holds the separator."
                )


def _filled(row: Sequence[str]) -> bool:
    return any(map(str.strip, row))


def _tables(
    sheets: Sequence[Sheet], columns: Columns, lay_out: Callable[[list[str], Columns], Layout], collector: Collector
) -> Iterator[_Table]:
    """The sheets that hold records. Hidden sheets and cover pages are left out with a note."""
    headed = [(sheet, *find_header(sheet.rows, columns)) for sheet in sheets if any(map(_filled, sheet.rows))]
    if all(sheet.hidden for sheet, _, _ in headed):
        raise InputError("the file is empty. It needs a header, such as question,answer, and rows below it.")
    enough = min(2, max(score for sheet, _, score in headed if not sheet.hidden))
    for sheet, start, score in headed:
        if sheet.hidden or score < enough:
            reason = "it is hidden" if sheet.hidden else "its columns were not recognised"
            collector.notes.append(f'Sheet "{sheet.name}" was left out: {reason}.')
            continue
        try:
            found = lay_out([cell_text(name) for name in sheet.rows[start]], columns)
        except InputError as error:
            raise InputError(f'sheet "{sheet.name}": {error}' if sheet.name else str(error)) from None
        yield _Table(sheet, start, found, collector)
