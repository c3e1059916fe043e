from pathlib import Path
from typing import Annotated

from typer import Argument

from answerpick.cli import options
from answerpick.cli.output import say_json, say_table
from answerpick.formats import read_examples


def run(
    path: options.Kb,
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help="Questions with the ids of their right entries.")],
    question_column: options.QuestionColumns = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Measure a knowledge base on labelled questions, beside BM25."""
    with options.opened(path) as kb:
        evaluation = kb.evaluate(read_examples(examples, options.columns(question_column, None, id_column)))
    if as_json:
        say_json(evaluation.to_dict())
        return
    baseline = evaluation.baseline
    rows = [
        [name, str(value), str(baseline.get(name, "")), f"{value.count:,}"]
        for name, value in evaluation.metrics.items()
    ]
    say_table([["% (95% interval)", "answerpick", "BM25", "questions"], *rows])
