"""Arguments and options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from answerpick import formats
from answerpick.cli.output import Bars
from answerpick.errors import InputError
from answerpick.knowledge.base import KnowledgeBase
from answerpick.records import Columns
from answerpick.store.database import is_database
from answerpick.store.location import is_address

Kb = Annotated[str, Argument(metavar="KB", help="The knowledge base: a file, or a postgresql:// address.")]
Json = Annotated[bool, Option("--json", help="Print JSON, a line for each record.")]
EncoderName = Annotated[
    str | None,
    Option("--encoder", metavar="NAME|DIR|none|auto", help="A hub model or a folder; none searches on words alone."),
]
Where = Annotated[
    list[str] | None, Option("--where", metavar="KEY=VALUE", help="Only entries with this metadata. May be repeated.")
]
QuestionColumns = Annotated[
    list[str] | None, Option("--question-column", metavar="NAME", help="A column of questions. May be repeated.")
]
AnswerColumn = Annotated[str | None, Option("--answer-column", metavar="NAME", help="The column of answers.")]
IdColumn = Annotated[str | None, Option("--id-column", metavar="NAME", help="The column of ids.")]


def columns(question: list[str] | None, answer: str | None, id: str | None) -> Columns:
    return Columns(tuple(question or ()), answer, id)


def pairs_of(option: str, given: list[str] | None) -> dict[str, str]:
    """The KEY=VALUE items of a repeated option."""
    items: dict[str, str] = {}
    for item in given or ():
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"{option} {item} has no value. Write it as KEY=VALUE.")
        if items.setdefault(key, value) != value:
            raise InputError(f"{option} gives {key} two values. Give one.")
    return items


def check_outputs(source: Path, *outputs: Path | None) -> None:
    """No output may replace the source, another output or a knowledge base."""
    named = [each.resolve() for each in (source, *outputs) if each]
    for output in filter(None, outputs):
        if named.count(output.resolve()) > 1 or is_database(output):
            raise InputError(f"{output} is a knowledge base, or is named twice. Write to another file.")


def names_entries(given: str) -> bool:
    """Whether an argument is named like a file of entries, rather than a knowledge base."""
    return not is_address(given) and formats.is_readable(Path(given))


@contextmanager
def opened(path: str) -> Iterator[KnowledgeBase]:
    """An existing knowledge base, with progress bars."""
    with Bars() as bars, KnowledgeBase.open(path, create=False, progress=bars) as kb:
        yield kb


@contextmanager
def as_file(given: str) -> Iterator[Path]:
    """For commands that read files. A knowledge base in a database is copied to a private one for the time."""
    if not is_address(given):
        yield Path(given)
        return
    with TemporaryDirectory() as folder:
        with opened(given) as kb:
            kb.copy(file := Path(folder, "copy.kb"))
        yield file
