"""Azure QnA Maker and custom question answering: their tables and JSON. `qna` reads their Markdown form."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from answerpick.formats.layout import fold
from answerpick.formats.rows import Collector, as_text

PROMPTS = "follow-up prompts"
_LEFT_OUT = {"suggestedquestions": "suggested questions, which nobody approved", "prompts": PROMPTS}


def is_header(names: Sequence[str]) -> bool:
    """Whether a table with these columns is one of its exports. The oldest have no ids."""
    folded = set(map(fold, names)) - {""}
    return bool(folded & {"qnaid", "iscontextonly"}) or folded == {"question", "answer", "source", "metadata"}


def add(collector: Collector, place: str, id: str, questions: list[str], answer: str, cells: dict[str, str]) -> None:
    """Take one row of such a table."""
    items: list[tuple[str, str]] = []
    for name, text in cells.items():
        if (folded := fold(name)) in _LEFT_OUT:
            if text != "[]":
                collector.lose(_LEFT_OUT[folded])
        else:
            items += _items(name, text) if folded == "metadata" else [(name, text)]
    collector.add(place, id, list(map(_unescaped, questions)), _unescaped(answer), as_metadata(items))


def plain(record: dict[str, Any], collector: Collector) -> dict[str, Any]:
    """A JSON record with its metadata as an object, and its flag for a follow-up in plain sight."""
    record = dict(record)
    if (items := _listed(record.get("metadata"))) is not None:
        record["metadata"] = as_metadata(items)
    for key in ("context", "dialog"):
        if isinstance(record.get(key), dict) and record[key].keys() & {"isContextOnly", "prompts"}:
            context = record.pop(key)
            record["isContextOnly"] = context.get("isContextOnly") or record.get("isContextOnly")
            if context.get("prompts"):
                collector.lose(PROMPTS)
    return record


def as_metadata(items: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A key may be repeated there and not here, so its values are joined."""
    values: dict[str, dict[str, None]] = {}
    for key, value in items:
        values.setdefault(key.strip(), {})[value.strip()] = None
    return {key: "|".join(each) for key, each in values.items()}


def _unescaped(text: str) -> str:
    return text.replace("\\r\\n", "\n").replace("\\n", "\n").strip()


def _items(name: str, text: str) -> list[tuple[str, str]]:
    """The keys and values in a `Metadata` cell. One in neither known form is kept whole."""
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            if (items := _listed(json.loads(text))) is not None:
                return items
    parts = [part.partition(":") for part in text.split("|") if part.strip()]
    return [(key, value) for key, _, value in parts] if all(colon for _, colon, _ in parts) else [(name, text)]


def _listed(value: object) -> list[tuple[str, str]] | None:
    if isinstance(value, list) and all(isinstance(item, dict) and item.keys() >= {"name", "value"} for item in value):
        return [(as_text(item["name"]), as_text(item["value"])) for item in value]
    return None
