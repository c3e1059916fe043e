from typing import Annotated

from typer import Argument, Option

from answerpick.cli import options
from answerpick.cli.output import say, say_json


def run(
    path: options.Kb,
    ids: Annotated[list[str], Argument(metavar="ID...", help="The entries to remove.")],
    forget: Annotated[bool, Option("--forget", help="Also erase their history. This cannot be undone.")] = False,
    as_json: options.Json = False,
) -> None:
    """Remove entries."""
    with options.opened(path) as kb:
        report = kb.remove(ids, forget=forget)
    if as_json:
        say_json({"removed": report.removed, "forgotten": forget})
    else:
        say(f"{len(report.removed):,} {'erased for good' if forget else 'removed'}")
