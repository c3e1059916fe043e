from pathlib import Path
from typing import Annotated

from typer import Argument

from answerpick.cli import options
from answerpick.cli.output import say, say_json


def run(
    path: options.Kb,
    file: Annotated[
        Path, Argument(metavar="FILE", help="Ends in .csv, .tsv, .xlsx, .json, .jsonl, .md, .jsonld or .html.")
    ],
    as_json: options.Json = False,
) -> None:
    """Write every entry to a file."""
    with options.opened(path) as kb:
        count = kb.export(file)
    if as_json:
        say_json({"file": str(file), "entries": count})
    else:
        say(f"{file}: {count:,} written")
