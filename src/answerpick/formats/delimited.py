"""CSV, TSV and their relatives with other separators."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from answerpick.errors import InputError
from answerpick.formats import files, kendra, limits, qnamaker, table
from answerpick.records import MAX_TEXT, Columns

FORMULA_STARTS = tuple("=+-@＝＋－＠")
_DELIMITERS = ",\t;|:^~，；"
_ONE_COLUMN = "\x1f"
_SAMPLE = 16_384
_BLOCK = 2**23
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_sheets(path: Path, columns: Columns) -> list[table.Sheet]:
    """The file as one sheet. `columns` helps to tell which separator splits the header."""
    with files.opened_text(path) as stream:
        sample = stream.read(_SAMPLE)
        declared = re.match(r'(?i)"?sep=([^"\r\n\0])"?[,;\t ]*[\r\n]', sample)
        delimiter = declared[1] if declared else _delimiter(sample, columns)

        def lines() -> TextIO:
            stream.seek(0)
            if declared:
                stream.readline()
            return stream

        if _count_lines(lines(), delimiter) > limits.MAX_ROWS:
            # A cell may hold line breaks, so only parsing tells. Nothing is kept yet.
            limits.check_rows(sum(1 for _ in islice(parsed_rows(lines(), delimiter), limits.MAX_ROWS + 1)))
        # QnA Maker, Google Sheets and many scripts write tab-separated text in which a quote is only a character.
        is_qnamaker = delimiter == "\t" and qnamaker.is_header(lines().readline(_SAMPLE).split("\t"))
        if is_qnamaker and (rows := _unquoted(lines(), sure=True)):
            return [table.Sheet(rows)]
        try:
            return [table.Sheet(_unfenced(list(parsed_rows(lines(), delimiter))))]
        except InputError:
            if delimiter == "\t" and (rows := _unquoted(lines(), sure=False)):
                return [table.Sheet(rows)]
            raise


def dump(rows: list[list[str]], delimiter: str) -> bytes:
    """Cells as UTF-8 with a byte-order mark, without which Excel garbles all but ASCII."""
    stream = io.StringIO(newline="")
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue().encode("utf-8-sig")


def _count_lines(stream: TextIO, delimiter: str) -> int:
    """At least the number of rows. On the way, refuse what would be too much for even one row to be parsed."""
    lines, cells = 1, 0
    for block in iter(partial(stream.read, _BLOCK), ""):
        breaks = block.count("\n") + block.count("\r")
        if not breaks and len(block) == _BLOCK:
            raise InputError(f"a line runs on far past the limit of {MAX_TEXT:,} characters a cell. Split it.")
        lines, cells = lines + breaks, cells + block.count(delimiter)
        limits.check_cells(cells)
    return lines


def parsed_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Rows by CSV rules, one at a time."""
    number = 0
    try:
        for row in _reader(lines, delimiter, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        cause = "a quote that is not closed where its cell ends"
        if "field limit" in str(error):
            cause += f", or a cell over the limit of {MAX_TEXT:,} characters"
        raise InputError(
            f'row {number + 1} has {cause}. Put quotes around the whole cell, and write a quote inside it as "".'
        ) from None


def _unquoted(lines: Iterable[str], *, sure: bool) -> list[list[str]] | None:
    """Each line as a row, if all have one width and their quotes show that the writer knew no CSV rules.

    A cell that is in quotes as a whole shows the opposite, unless the header made it `sure` who the writer was.
    """
    rows, widths, stray = [], set(), False
    for line in lines:
        rows.append(row := line.rstrip("\r\n").split("\t"))
        if line.strip():
            widths.add(len(row))
        for cell in row if '"' in line else ():
            if not _QUOTED.fullmatch(cell):
                stray = stray or '"' in cell
            elif not sure or '""' in cell:
                return None
        if len(widths) > 1 or len(rows) > limits.MAX_ROWS:
            return None
    return rows if stray else None


def _unfenced(rows: list[list[str]]) -> list[list[str]]:
    """A table that was copied from a chat or a README has a line of ``` above it and below. Both count as blank."""
    if rows and len(rows[0]) == 1 and re.fullmatch(r"```\w*\s*", rows[0][0]):
        last = next(i for i in reversed(range(len(rows))) if "".join(rows[i]).strip())
        if "".join(rows[last]).strip() == "```":
            rows[0], rows[last] = [], []
    return rows


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    # The limit is the whole process's, and by default below the length of our longest text.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TEXT))
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=delimiter != " ")


def _delimiter(sample: str, columns: Columns) -> str:
    """The separator that reveals the best header; failing that, the one that gives the most regular table."""
    ranks = {}
    for delimiter in _DELIMITERS:
        if delimiter in sample:
            top = list(islice(_reader(io.StringIO(sample, newline=""), delimiter, strict=False), table.HEADER_ROWS))
            position, likeness = table.find_header(top, columns)
            ranks[delimiter] = (likeness, -position, False) if likeness > 1 else (likeness, 0, kendra.is_basic(top[:1]))
    best = [delimiter for delimiter, rank in ranks.items() if rank == max(ranks.values())]
    if not best:
        return ","
    if len(best) == 1 and (ranks[best[0]][0] > 1 or ranks[best[0]][2]):
        return best[0]

    import clevercsv

    whole_lines = sample[: sample.rfind("\n") + 1] or sample
    dialect = clevercsv.Detector().detect(whole_lines.replace("\0", ""), delimiters=best)
    return best[0] if dialect is None else dialect.delimiter or _ONE_COLUMN
