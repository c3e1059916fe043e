from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from answerpick.cli import options
from answerpick.cli.output import note, say, say_json, say_table
from answerpick.formats import read_examples


def run(
    path: options.Kb,
    examples: Annotated[
        Path | None, Argument(metavar="[EXAMPLES]", help="Labelled questions. Without them it learns from phrasings.")
    ] = None,
    max_error: Annotated[
        float | None, Option(metavar="SHARE", help="Promise at most this share of wrong answers, such as 0.05.")
    ] = None,
    reranker: Annotated[
        str | None, Option(metavar="NAME|DIR", help="Also use this cross-encoder: more accurate, and much slower.")
    ] = None,
    signal: Annotated[
        list[str] | None, Option(metavar="DIR", help="Also use this trained network. May be repeated.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The same seed and data give the same model.")] = 0,
    question_column: options.QuestionColumns = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Learn from examples and phrasings, and keep the result if it is better."""
    labelled = read_examples(examples, options.columns(question_column, None, id_column)) if examples else []
    with options.opened(path) as kb:
        learning = kb.learn(labelled, max_error=max_error, reranker=reranker, signals=signal or (), seed=seed)
    if as_json:
        say_json(asdict(learning))
    else:
        if learning.new:
            names = learning.new | learning.old
            rows = [[name, str(learning.old.get(name, "")), str(learning.new.get(name, ""))] for name in names]
            say_table([[f"% of {learning.new['P@1'].count:,} held out (95% interval)", "old", "new"], *rows])
        say(learning.verdict)
        if learning.promise:
            say(str(learning.promise))
    for text in learning.notes:
        note(text)
