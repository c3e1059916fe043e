"""Arguments that may be given in two ways: a knowledge base or a file, and a question or the input's lines."""

import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Argument

from answerpick.cli import options
from answerpick.cli.output import Bars
from answerpick.errors import InputError
from answerpick.knowledge.base import KnowledgeBase
from answerpick.records import Columns

Source = Annotated[str, Argument(metavar="SOURCE", help="A knowledge base, or any file that import reads.")]
Question = Annotated[str, Argument(metavar="QUESTION", help="The question, or - to read one from each input line.")]


def open_source(source: str, encoder: str | None, columns: Columns, bars: Bars) -> KnowledgeBase:
    if options.names_entries(source):
        return KnowledgeBase.from_file(source, encoder=encoder, columns=columns, progress=bars)
    if encoder or columns != Columns():
        raise InputError(
            "--encoder and the column options are for asking a file. To change a knowledge base, give them to import."
        )
    return KnowledgeBase.open(source, create=False, progress=bars)


def input_lines() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise InputError(f"Line {number} of the input is not UTF-8. Save the questions as UTF-8.") from None
