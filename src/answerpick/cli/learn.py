from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from answerpick.cli import jobs, options
from answerpick.cli.output import note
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
    signals: jobs.Signals = None,
    seed: jobs.Seed = 0,
    question_column: options.QuestionColumns = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Learn from examples and phrasings, and keep the result if it is better."""
    labelled = read_examples(examples, options.columns(question_column, None, id_column)) if examples else []
    with options.opened(path) as kb:
        learning = kb.learn(labelled, max_error=max_error, reranker=reranker, signals=signals or (), seed=seed)
    jobs.show_learning(learning, as_json)
    for text in learning.notes:
        note(text)
