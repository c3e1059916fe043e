from typing import Annotated

from typer import Argument, Option

from answerpick.cli import options
from answerpick.cli.output import say, say_json
from answerpick.errors import InputError
from answerpick.store.location import locate


def run(
    path: options.Kb,
    target: Annotated[str, Argument(metavar="TARGET", help="The copy: a file, or a postgresql:// address.")],
    replace: Annotated[bool, Option("--replace", help="Overwrite the knowledge base that TARGET holds.")] = False,
    as_json: options.Json = False,
) -> None:
    """Copy a knowledge base, even while it is in use: for a backup, or to move between SQLite and PostgreSQL."""
    if options.names_entries(target):
        raise InputError(f"{target} is a folder, or is named like a file of entries. Name a .kb file, or use export.")
    with options.opened(path) as kb:
        count = kb.copy(target, replace=replace)
    if as_json:
        say_json({"target": str(locate(target)), "entries": count})
    else:
        say(f"{locate(target)}: {count:,} copied")
