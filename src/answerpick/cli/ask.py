import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from answerpick import formats
from answerpick.cli import options
from answerpick.cli.output import Bars, brief, note, say, say_json
from answerpick.errors import InputError
from answerpick.knowledge.base import KnowledgeBase
from answerpick.records import Columns, Result

_HEADINGS = {"clarify": "Not sure. Did you mean one of these?", "none": "No answer."}


def run(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A knowledge base, or any file that import reads.")],
    question: Annotated[str, Argument(metavar="QUESTION", help="The question, or - to read one from each input line.")],
    top: Annotated[int, Option(metavar="K", min=1, help="How many hits to list.")] = 3,
    where: options.Where = None,
    explain: Annotated[bool, Option("--explain", help="Show what placed each hit.")] = False,
    encoder: options.EncoderName = None,
    question_column: options.QuestionColumns = None,
    answer_column: options.AnswerColumn = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Answer a question."""
    chosen = options.pairs_of("--where", where)
    columns = options.columns(question_column, answer_column, id_column)
    with Bars() as bars, _open(source, encoder, columns, bars) as kb:
        if (promise := kb.promise) and promise.stale:
            note(str(promise))
        for text in _lines() if question == "-" else [question]:
            result = kb.ask(text, top=top, where=chosen, explain=explain)
            if as_json:
                say_json(result.to_dict())
            else:
                _show(result, with_question=question == "-")


def _open(source: Path, encoder: str | None, columns: Columns, bars: Bars) -> KnowledgeBase:
    if formats.is_readable(source):
        return KnowledgeBase.from_file(source, encoder=encoder, columns=columns, progress=bars)
    if encoder or columns != Columns():
        raise InputError(
            f"--encoder and the column options are for asking a file. To change {source}, give them to import."
        )
    return KnowledgeBase.open(source, create=False, progress=bars)


def _lines() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            raise InputError(f"Line {number} of the input is not UTF-8. Save the questions as UTF-8.") from None


def _show(result: Result, *, with_question: bool) -> None:
    if with_question:
        say(f"> {result.question}")
    say(_HEADINGS.get(result.decision) or result.answer or f"Entry {result.hits[0].id}, which has no answer text.")
    for hit in result.hits:
        metadata = ", ".join(f"{key}={brief(value, 20)}" for key, value in list(hit.metadata.items())[:3])
        say(f"  {hit.confidence:4.0%}  {hit.id}: {brief(hit.matched)}" + (f"  ({metadata})" if metadata else ""))
        for signal in hit.signals:
            say(f"        {signal.effect:+6.2f}  {signal.name.replace('_', ' ')} is {signal.value:.2f}")
    if with_question:
        say()
