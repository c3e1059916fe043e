"""JSON and JSON Lines. Either is read under either suffix."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from answerpick.errors import InputError
from answerpick.formats import files, layout, restrictions
from answerpick.formats.rows import Collector, as_text
from answerpick.records import Columns, Entry, Example, Reading

_NOT_A_RECORD = "not a JSON object"


def read_entries(path: Path, columns: Columns) -> Reading:
    """Keys are treated as a table's columns, and a "metadata" object as further ones."""
    collector = Collector()
    records = _records(path, columns)
    if not records:
        return collector.reading()
    objects = [record for _, record in records if isinstance(record, dict)]
    keys = list(dict.fromkeys(key for record in objects for key in record if not _is_metadata(key, record[key])))
    found = layout.of_entries(keys, columns)
    question_keys = [keys[i] for i in found.questions]
    answer_key, id_key = (None if i is None else keys[i] for i in (found.answer, found.id))
    used = {*question_keys, answer_key, id_key}
    marks = list(filter(restrictions.is_mark, keys))
    for place, record in records:
        if not isinstance(record, dict):
            collector.skip(place, _NOT_A_RECORD)
            continue
        entry_id = _text(record.get(id_key), id_key, place)
        if marks and (reason := restrictions.reason((key, _flat(record.get(key))) for key in marks)):
            collector.withhold(place, entry_id, reason)
            continue
        collector.add(
            place,
            entry_id,
            [question for key in question_keys for question in _texts(record.get(key), key, place)],
            _text(record.get(answer_key), answer_key, place),
            _metadata(record, used, place),
        )
    return collector.reading()


def read_examples(path: Path, columns: Columns) -> list[Example]:
    """Each record must say which entries are right, if only with an empty list."""
    examples = []
    layouts: dict[tuple[str, ...], layout.Layout] = {}
    for place, record in _records(path, columns):
        if not isinstance(record, dict):
            raise InputError(f'{place} is {_NOT_A_RECORD}. Write it as {{"question": "...", "ids": ["..."]}}.')
        keys = tuple(record)
        try:
            found = layouts.get(keys) or layouts.setdefault(keys, layout.of_examples(keys, columns))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        questions = [text for i in found.questions for text in _texts(record[keys[i]], keys[i], place) if text.strip()]
        ids = [] if found.id is None else _texts(record[keys[found.id]], keys[found.id], place)
        if not questions:
            raise InputError(f"{place} has a blank question. Add the question, or remove the record.")
        examples += [Example(question, list(filter(None, ids))) for question in questions]
    return examples


def dump_lines(entries: Sequence[Entry]) -> bytes:
    """Entries as JSON Lines."""
    return "".join(json.dumps(entry.to_dict(), ensure_ascii=False) + "\n" for entry in entries).encode()


def dump_list(entries: Sequence[Entry]) -> bytes:
    """Entries as one JSON list."""
    return (json.dumps([entry.to_dict() for entry in entries], ensure_ascii=False, indent=2) + "\n").encode()


def _records(path: Path, columns: Columns) -> list[tuple[str, Any]]:
    """The file's records, each with its place."""
    found = values(files.read_text(path))
    if not found and files.suffix(path) == ".json":
        raise InputError(
            'the file is empty. It needs a list of records, such as [{"question": "...", "answer": "..."}].'
        )
    if len(found) != 1:
        return found
    document = found[0][1]
    if isinstance(document, dict):
        lists = [key for key, value in document.items() if isinstance(value, list) and dict in map(type, value)]
        own = [key for key in document if key not in lists]
        if not lists or any(layout.role(key) in ("question", "answer") or key == columns.answer for key in own):
            return found
        if len(lists) > 1:
            names = ", ".join(f'"{key}"' for key in lists)
            raise InputError(f"there are several lists of records: {names}. Save each in a file of its own.")
        document = document[lists[0]]
    if not isinstance(document, list):
        return found
    return [(f"record {number}", record) for number, record in enumerate(document, 1)]


def values(text: str) -> list[tuple[str, Any]]:
    """The JSON values that follow one another in `text`, each with its line."""
    decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode
    next_value = re.compile(r"[^\s\ufeff\x1a]").search
    placed, line, start, end = [], 1, 0, 0
    while found := next_value(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"line {error.lineno}, column {error.colno} is not valid JSON ({error.msg.removesuffix(' at')}). "
                "Correct it there or just before, or export the file again."
            ) from None
        except InputError as error:
            raise InputError(f"the JSON that starts on line {line} {error}") from None
        except (RecursionError, ValueError):
            raise InputError(f"line {line} is nested too deeply or has too long a number. Simplify it.") from None
        placed.append((f"line {line}", value))
    return placed


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = next(key for key, value in pairs if record.pop(key, pairs) is pairs)
        raise InputError(f'has the key "{repeated}" twice in one object. Remove one.')
    return record


def _text(value: object, key: str | None, place: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f'{place}: "{key}" holds a list or an object where text is needed. Make it a string.')
    return as_text(value)


def _texts(value: object, key: str, place: str) -> list[str]:
    return [_text(item, key, place) for item in (value if isinstance(value, list) else [value])]


def _is_metadata(key: str, value: object) -> bool:
    return key.strip().casefold() == "metadata" and (value is None or isinstance(value, dict))


def _metadata(record: dict[str, Any], used: set[str | None], place: str) -> dict[str, str]:
    metadata: dict[str, str] = {}
    for key, value in record.items():
        if key in used:
            continue
        if _is_metadata(key, value):
            items = {name: _flat(item) for name, item in (value or {}).items() if item is not None}
        else:
            items = {key.strip(): text} if (text := _flat(value)).strip() else {}
        for name, text in items.items():
            if metadata.setdefault(name, text) != text:
                raise InputError(f'{place} has two different values of "{name}". Remove one.')
    return metadata


def _flat(value: object) -> str:
    """A metadata value is a string, so a list or an object is kept as JSON."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return as_text(value)
