from dataclasses import asdict

from answerpick.cli import options
from answerpick.cli.output import brief, note, say_json, say_table

_ADVICE = {
    "conflict": "conflict: both have this question, with different answers. Merge them, or add metadata to filter on.",
    "stolen": "stolen: this phrasing looks more like the other entry. Move it, or add phrasings like it.",
    "overlap": "overlap: the other entry would answer this too. Merge them if they are one question.",
}


def run(path: options.Kb, as_json: options.Json = False) -> None:
    """List entries that conflict or take each other's questions."""
    with options.opened(path) as kb:
        clashes = kb.check()
    if as_json:
        for clash in clashes:
            say_json(asdict(clash))
    elif clashes:
        rows = [[c.kind, c.id, c.other, f"{c.confidence:.0%}", brief(c.question)] for c in clashes]
        say_table([["kind", "entry", "other", "confidence", "question"], *rows])
        for kind in dict.fromkeys(clash.kind for clash in clashes):
            note(_ADVICE[kind])
    else:
        note("No entries conflict or take each other's questions.")
