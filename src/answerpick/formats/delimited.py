"""CSV, TSV and their relatives with other separators."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import files, table
from answerpick.records import MAX_TEXT, Columns

_DELIMITERS = ",\t;|:^~，；"
_ONE_COLUMN = "\x1f"
_SAMPLE = 16_384
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def read_sheets(path: Path, columns: Columns) -> list[table.Sheet]:
    """The file as one sheet. `columns` helps to tell which separator splits the header."""
    text = files.read_text(path)
    # The limit is the whole process's, and by default below the length of our longest text.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT))
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(\r\n?|\n)', text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(text[:_SAMPLE], columns)
    rows: list[list[str]] = []
    try:
        rows.extend(_reader(text, delimiter, strict=True))
    except (csv.Error, ValueError) as error:
        cause = "a quote that is not closed where its cell ends"
        if "field limit" in str(error):
            cause += f", or a cell of over {MAX_TEXT:,} characters"
        raise InputError(
            f'row {len(rows) + 1} has {cause}. Put quotes around the whole cell, and write a quote inside it as "".'
        ) from None
    return [table.Sheet(rows)]


def dump(rows: list[list[str]], delimiter: str) -> bytes:
    """Cells as UTF-8 with a byte-order mark, without which Excel garbles all but ASCII."""
    stream = io.StringIO(newline="")
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue().encode("utf-8-sig")


def _reader(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=strict, skipinitialspace=delimiter != " "
    )


def _delimiter(sample: str, columns: Columns) -> str:
    """The separator that reveals the best header; failing that, the one that gives the most regular table."""
    ranks = {}
    for delimiter in _DELIMITERS:
        if delimiter in sample:
            top = list(islice(_reader(sample, delimiter, strict=False), table.HEADER_ROWS))
            position, likeness = table.find_header(top, columns)
            ranks[delimiter] = (likeness, -position if likeness > 1 else 0)
    best = [delimiter for delimiter, rank in ranks.items() if rank == max(ranks.values())]
    if not best:
        return ","
    if len(best) == 1 and ranks[best[0]][0] > 1:
        return best[0]

    import clevercsv

    dialect = clevercsv.Detector().detect(sample[: sample.rfind("\n") + 1] or sample, delimiters=best)
    return best[0] if dialect is None else dialect.delimiter or _ONE_COLUMN
