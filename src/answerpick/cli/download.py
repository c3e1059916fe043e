from typing import Annotated

from typer import Argument

from answerpick.cli import options
from answerpick.cli.output import say, say_json
from answerpick.runtime import models


def run(
    names: Annotated[list[str] | None, Argument(metavar="[MODEL]...", help="Hub names. Both defaults if none.")] = None,
    as_json: options.Json = False,
) -> None:
    """Fetch models now, for use with no network."""
    for name in names or (models.ENGLISH, models.MULTILINGUAL):
        folder = models.model_folder(models.canonical(name))
        if as_json:
            say_json({"model": name, "folder": str(folder)})
        else:
            say(f"{name} is ready in {folder}")
