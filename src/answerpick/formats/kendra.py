"""Amazon Kendra's FAQ files. The CSV with `_question` and `_answer` is an ordinary table, and needs nothing here."""

import re
from collections.abc import Sequence
from typing import Any

from answerpick.formats import restrictions

BASIC_HEADER = ("question", "answer", "_source_uri")
"""What the columns of the basic CSV, which has no header, would be called."""

_ADDRESS = re.compile(r"(?i)(https?|s3)://\S+")


def is_basic(rows: Sequence[Sequence[str]]) -> bool:
    """Whether rows are plainly a question, an answer and perhaps an address each, from the very first."""
    filled = [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    if not filled or not any(filled[0][1:2]):
        return False
    if any(any(row[3:]) or (any(row[2:3]) and not _ADDRESS.fullmatch(row[2])) for row in filled):
        return False
    return filled[0][0].endswith(("?", "？", "؟")) or any(filled[0][2:3])


def plain(record: dict[str, Any]) -> dict[str, Any]:
    """A JSON record with its `Attributes` as its metadata."""
    if not isinstance(attributes := record.get("Attributes"), dict) or "metadata" in record:
        return record
    marks = {key: value for key, value in attributes.items() if restrictions.is_mark(key)}
    own = {key: value for key, value in record.items() if key != "Attributes"}
    return {**marks, **own, "metadata": {key: value for key, value in attributes.items() if key not in marks}}
