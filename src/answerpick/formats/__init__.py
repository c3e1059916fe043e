"""Files to records and back. A file's name decides its format, and every failure is an `InputError` that names it."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import delimited, files, insuranceqa, jsonfile, table, xlsx
from answerpick.records import Columns, Entry, Example, Reading

__all__ = ["is_readable", "read_entries", "read_examples", "source_files", "write_entries"]

_RECOGNISED = Columns()
_TABLES: dict[str, Callable[[Path, Columns], list[table.Sheet]]] = {
    ".csv": delimited.read_sheets,
    ".tsv": delimited.read_sheets,
    ".txt": delimited.read_sheets,
    ".xlsx": lambda path, _: xlsx.read_sheets(path),
}
_JSON = (".json", ".jsonl", ".ndjson")
_WRITERS: dict[str, Callable[[Sequence[Entry]], bytes]] = {
    ".csv": partial(delimited.dump, delimiter=","),
    ".tsv": partial(delimited.dump, delimiter="\t"),
    ".xlsx": xlsx.dump,
    ".json": jsonfile.dump_list,
    ".jsonl": jsonfile.dump_lines,
}


def is_readable(path: Path) -> bool:
    """Whether `path` is named as a file of entries is, or is a folder."""
    return path.is_dir() or files.suffix(path) in (*_TABLES, *_JSON) or insuranceqa.holds_answers(path)


def read_entries(path: str | Path, columns: Columns = _RECOGNISED) -> Reading:
    """Read a file's entries, and say what became of the rows that gave none."""
    path = Path(path)
    with files.named_in_errors(path):
        if insuranceqa.holds_answers(path):
            return insuranceqa.read_entries(path)
        if files.suffix(path) in _JSON:
            return jsonfile.read_entries(path, columns)
        return table.read_entries(_sheets(path, columns), columns)


def read_examples(path: str | Path, columns: Columns = _RECOGNISED) -> list[Example]:
    """Read questions with the ids of their right entries, in the file's order."""
    path = Path(path)
    with files.named_in_errors(path):
        if insuranceqa.holds_questions(path):
            return insuranceqa.read_examples(path)
        if files.suffix(path) in _JSON:
            return jsonfile.read_examples(path, columns)
        return table.read_examples(_sheets(path, columns), columns)


def write_entries(path: Path, entries: Sequence[Entry]) -> None:
    """Write entries so that `read_entries` returns them unchanged. On failure an existing file is left as it was."""
    with files.named_in_errors(path):
        dump = _WRITERS.get(files.suffix(path))
        if dump is None:
            raise _unknown_suffix(list(_WRITERS))
        for entry_id, count in Counter(entry.id for entry in entries if entry.id).items():
            if count > 1:
                raise InputError(f'{count} entries have id "{entry_id}". Give each its own id.')
        files.write_bytes(path, dump(entries))


def source_files(path: Path) -> list[Path]:
    """The files whose size and modification time decide whether `read_entries(path)` could have changed."""
    with files.named_in_errors(path):
        sources = list(insuranceqa.sources(path)) if insuranceqa.holds_answers(path) else [path]
        for source in sources:
            source.stat()
        return sources


def _sheets(path: Path, columns: Columns) -> list[table.Sheet]:
    read = _TABLES.get(files.suffix(path))
    if read is None:
        if path.is_dir():
            raise InputError("this is a folder. Name one of the files in it.")
        raise _unknown_suffix([*_TABLES, *_JSON])
    return read(path, columns)


def _unknown_suffix(known: Sequence[str]) -> InputError:
    return InputError(f"the suffix is not that of a known format. Use one of {', '.join(known)}; text may add .gz.")
