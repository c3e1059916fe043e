from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from answerpick.cli import options
from answerpick.cli.output import say, say_json, say_table
from answerpick.evaluation import report, trec
from answerpick.formats import files, read_examples
from answerpick.store.location import locate


def run(
    path: options.Kb,
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help="Questions with the ids of their right entries.")],
    page: Annotated[
        Path | None, Option("--report", metavar="FILE.html", help="Write a page of charts and misses.")
    ] = None,
    trec_run: Annotated[Path | None, Option("--run", metavar="FILE", help="Write the hits as a TREC run.")] = None,
    qrels: Annotated[Path | None, Option(metavar="FILE", help="Write the labels as TREC relevance judgements.")] = None,
    against: Annotated[
        str | None, Option(metavar="KB", help="Test the difference from another knowledge base.")
    ] = None,
    question_column: options.QuestionColumns = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Measure a knowledge base on labelled questions, beside BM25."""
    options.check_outputs(examples, page, trec_run, qrels)
    labelled = read_examples(examples, options.columns(question_column, None, id_column))
    with options.opened(path) as kb:
        evaluation = kb.evaluate(labelled)
    differences = {}
    if against:
        with options.opened(against) as other:
            differences = evaluation.against(other.evaluate(labelled))
    if page:
        _write(page, report.page(evaluation))
    if trec_run:
        _write(trec_run, trec.run(evaluation.results))
    if qrels:
        _write(qrels, trec.qrels(evaluation.examples))

    if as_json:
        say_json(
            evaluation.to_dict() | ({"against": {n: asdict(d) for n, d in differences.items()}} if against else {})
        )
        return
    baseline = evaluation.baseline
    rows = [
        [name, str(mean), str(baseline.get(name, "")), f"{mean.count:,}"] for name, mean in evaluation.metrics.items()
    ]
    say_table([["% (95% interval)", "answerpick", "BM25", "questions"], *rows])
    say(f"Expected calibration error: {evaluation.calibration_error:.3f}")
    if against:
        say()
        rows = [
            [name, f"{d.first * 100:.1f}", f"{d.second * 100:.1f}", f"{d.p_value:.4f}"]
            for name, d in differences.items()
        ]
        say_table([["%", *(Path(str(locate(kb))).name for kb in (path, against)), "p, paired"], *rows])


def _write(file: Path, text: str) -> None:
    with files.named_in_errors(file):
        files.write_bytes(file, text.encode())
