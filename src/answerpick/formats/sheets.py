"""Tables from disk and to it. The file's name decides between delimited text and a workbook."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import delimited, files, table, xlsx
from answerpick.records import Columns, Entry

READ = (".csv", ".tsv", ".txt", ".xlsx")
# How rows become bytes, and the characters that would start a formula there.
_WRITERS: dict[str, tuple[Callable[[list[list[str]]], bytes], tuple[str, ...]]] = {
    ".csv": (partial(delimited.dump, delimiter=","), delimited.FORMULA_STARTS),
    ".tsv": (partial(delimited.dump, delimiter="\t"), delimited.FORMULA_STARTS),
    ".xlsx": (xlsx.dump, ()),
}
WRITTEN = tuple(_WRITERS)


def read_sheets(path: Path, columns: Columns) -> list[table.Sheet]:
    """A table's cells. `columns` helps to tell which separator splits the header. Errors do not name the file."""
    if path.is_dir():
        raise InputError("this is a folder. Name one of the files in it.")
    if files.suffix(path) not in READ:
        raise files.unknown_suffix(READ)
    return xlsx.read_sheets(path) if files.suffix(path) == ".xlsx" else delimited.read_sheets(path, columns)


def write_table(path: Path, rows: list[list[str]]) -> None:
    """Replace a CSV, TSV or xlsx file in one step. No text becomes a formula, and `table.cell_text` restores each."""
    with files.named_in_errors(path):
        if files.suffix(path) not in WRITTEN:
            raise files.unknown_suffix(WRITTEN)
        dump, formula_starts = _WRITERS[files.suffix(path)]
        files.write_bytes(path, dump([[text and table.as_cell(text, formula_starts) for text in row] for row in rows]))


def dump_entries(entries: Sequence[Entry], suffix: str) -> bytes:
    """Entries as a table with one of the suffixes in `WRITTEN`."""
    dump, formula_starts = _WRITERS[suffix]
    return dump(table.cells(entries, formula_starts))
