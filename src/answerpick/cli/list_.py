from answerpick.cli import options
from answerpick.cli.output import brief, say, say_json


def run(path: options.Kb, where: options.Where = None, as_json: options.Json = False) -> None:
    """List the entries: each id with its first question."""
    with options.opened(path) as kb:
        entries = kb.entries(where=options.pairs_of("--where", where))
    for entry in entries:
        if as_json:
            say_json(entry.to_dict())
        else:
            say(f"{entry.id}\t{brief(entry.questions[0] if entry.questions else entry.answer)}")
