from answerpick.cli import options
from answerpick.cli.output import say, say_json


def run(path: options.Kb, as_json: options.Json = False) -> None:
    """Reverse the latest change. Run it again to go further back."""
    with options.opened(path) as kb:
        change = kb.undo()
    if as_json:
        say_json({"undone": change.number, "summary": change.summary})
    else:
        say(f"Undid change {change.number}: {change.summary}")
