"""Pairs of questions: tables with or without a header, JSON, BQ, LCQMC, Quora and a Stack Exchange dump."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from answerpick.errors import InputError
from answerpick.formats import files, layout, objects, sheets, stackexchange, table
from answerpick.formats.rows import as_text
from answerpick.posts import Pair
from answerpick.records import Columns

_TEXT = "(q|question|query|sentence|sent|s|text|title|问题|句子|文本)"
_NAMES = (
    f"a|first|{_TEXT}[1a一]",
    f"b|second|{_TEXT}[2b二]",
    "(is)?(duplicate|dup|same|match)|(gold)?label|标签|(是否)?(重复|相同)",
)
_USUAL = Columns(("a", "b", "question1", "question2", "sentence1", "sentence2"), "duplicate", "is_duplicate")
_YES = ("1", "1.0", "yes", "y", "true", "duplicate", "是")
_LABELS = dict.fromkeys(_YES, True) | dict.fromkeys(("0", "0.0", "no", "n", "false", "not duplicate", "否"), False)


def read_pairs(path: str | Path) -> list[Pair]:
    """The file's pairs in order. A pair with no label has `duplicate` None."""
    path = Path(path)
    with files.named_in_errors(path):
        if stackexchange.holds_dump(path):
            return stackexchange.read_pairs(path)
        if objects.holds_json(path):
            return list(objects.read(path, _from_json))
        found = _corpus(path) or sheets.read_sheets(path, _USUAL)
        return [pair for sheet in found if not sheet.hidden for pair in _from_table(sheet)]


def _corpus(path: Path) -> list[table.Sheet]:
    """BQ and LCQMC quote nothing, so a quotation mark in them is only text."""
    if files.suffix(path) in (".txt", ".tsv"):
        lines = files.read_text(path).split("\n")
        rows = [line.split("_!_" if "_!_" in lines[0] else "\t") for line in lines]
        is_bare = all(len(row) == 3 and row[2].strip() in "01" for row in rows if row != [""] and row != ["\r"])
        if "_!_" in lines[0] or (is_bare and not any(re.fullmatch('".*"".*"', cell) for row in rows for cell in row)):
            return [table.Sheet(rows)]
    return []


def _from_json(record: dict[str, Any]) -> Pair:
    first, second, label = _named(list(record))
    if first is None or second is None:
        raise InputError('a pair needs both questions. Write it as {"a": "...", "b": "..."}.')
    values = list(record.values())
    return Pair(values[first], values[second], None if label is None else _label(as_text(values[label])))


def _from_table(sheet: table.Sheet) -> Iterator[Pair]:
    rows = [(n, cells) for n, row in enumerate(sheet.rows, 1) if any(cells := [table.cell_text(cell) for cell in row])]
    for start, (_, header) in enumerate(rows[: table.HEADER_ROWS]):
        first, second, label = _named(header)
        if first is not None and second is not None:
            rows = [(number, cells) for number, cells in rows[start + 1 :] if cells != header]
            break
    else:
        if not rows:
            return
        first, second, label = _unnamed(header := rows[0][1])
    for number, cells in rows:
        with objects.at(f"row {number}" + (f' of sheet "{sheet.name}"' if sheet.name else "")):
            if any(cells[len(header) :]) or len(cells) <= max(first, second):
                raise InputError(
                    f"there are {len(cells)} cells, where {len(header)} are expected. Put double quotes around text "
                    "that holds the separator."
                )
            yield Pair(
                cells[first], cells[second], None if label is None else _label("".join(cells[label : label + 1]))
            )


def _named(names: Sequence[str]) -> list[int | None]:
    folded = [layout.fold(name[:40]) for name in names]
    return [next((i for i, name in enumerate(folded) if re.fullmatch(pattern, name)), None) for pattern in _NAMES]


def _unnamed(row: Sequence[str]) -> tuple[int, int, int | None]:
    """With no header, a label must show which cells are the questions."""
    if len(row) == 3 and row[2].casefold() in _LABELS:
        return 0, 1, 2
    if len(row) in (3, 4) and row[0] in ("0", "1") and not row[1].isdigit():
        return 1, 2, 0
    shown = ", ".join(f'"{cell[:40]}"' for cell in row[:10])
    raise InputError(
        f"the two columns of questions were not recognised. The first row has: {shown}. Add the header a,b or, with "
        "labels of yes and no, a,b,duplicate."
    )


def _label(text: str) -> bool | None:
    if text.strip() and text.strip().casefold() not in _LABELS:
        raise InputError(f'the label "{text[:40]}" is not a yes or a no. Use 1 and 0, yes and no, or true and false.')
    return _LABELS.get(text.strip().casefold())
