"""What the commands of the three other jobs share."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from answerpick.cli.output import say, say_json, say_table
from answerpick.evaluation.intervals import Estimate
from answerpick.knowledge.verdicts import Learning

Model = Annotated[Path | None, Option(metavar="DIR", help="A folder that learn or train wrote.")]
NewModel = Annotated[Path, Option("--out", metavar="DIR", help="The model folder to write.")]
Signals = Annotated[
    list[str] | None, Option("--signal", metavar="DIR", help="Also use this trained network. May be repeated.")
]
Seed = Annotated[int, Option(min=0, help="The same seed and data give the same model.")]
Top = Annotated[int, Option(metavar="K", min=1, help="The most to list.")]


def group(description: str) -> Typer:
    return Typer(help=description, no_args_is_help=True, rich_markup_mode=None)


def show_metrics(metrics: Mapping[str, Estimate], as_json: bool) -> None:
    if as_json:
        say_json({name: asdict(value) for name, value in metrics.items()})
    else:
        say_table([["", "% (95% interval)", "of"], *([n, str(each), f"{each.count:,}"] for n, each in metrics.items())])


def show_learning(learning: Learning, as_json: bool) -> None:
    if as_json:
        say_json(asdict(learning))
        return
    if learning.new:
        names, count = learning.new | learning.old, next(iter(learning.new.values())).count
        rows = [[name, str(learning.old.get(name, "")), str(learning.new.get(name, ""))] for name in names]
        say_table([[f"% of {count:,} held out (95% interval)", "old", "new"], *rows])
    say(learning.verdict)
    if learning.promise:
        say(str(learning.promise))
