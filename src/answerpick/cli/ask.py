from typing import Annotated

from typer import Option

from answerpick.cli import options, sources
from answerpick.cli.output import Bars, brief, note, say, say_json
from answerpick.records import Result

_HEADINGS = {"clarify": "Not sure. Did you mean one of these?", "none": "No answer."}


def run(
    source: sources.Source,
    question: sources.Question,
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
    with Bars() as bars, sources.open_source(source, encoder, columns, bars) as kb:
        if (promise := kb.promise) and promise.stale:
            note(str(promise))
        for text in sources.input_lines() if question == "-" else [question]:
            result = kb.ask(text, top=top, where=chosen, explain=explain)
            if as_json:
                say_json(result.to_dict())
            else:
                _show(result, with_question=question == "-")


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
