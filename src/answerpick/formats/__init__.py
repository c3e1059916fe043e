"""Files to records and back. A file's name decides its format, and every failure is an `InputError` that names it."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import files, insuranceqa, jsonfile, sheets, table
from answerpick.formats.sheets import write_table
from answerpick.records import Columns, Entry, Example, Reading

__all__ = ["is_readable", "read_entries", "read_examples", "source_files", "write_entries", "write_table"]

_RECOGNISED = Columns()
_JSON = (".json", ".jsonl", ".ndjson")
_WRITERS: dict[str, Callable[[Sequence[Entry]], bytes]] = {
    **{suffix: partial(sheets.dump_entries, suffix=suffix) for suffix in sheets.WRITTEN},
    ".json": jsonfile.dump_list,
    ".jsonl": jsonfile.dump_lines,
}


def is_readable(path: Path) -> bool:
    """Whether `path` is named as a file of entries is, or is a folder."""
    return path.is_dir() or files.suffix(path) in (*sheets.READ, *_JSON) or insuranceqa.holds_answers(path)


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
            raise files.unknown_suffix(list(_WRITERS))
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
    if not path.is_dir() and files.suffix(path) not in sheets.READ:
        raise files.unknown_suffix([*sheets.READ, *_JSON])
    return sheets.read_sheets(path, columns)
