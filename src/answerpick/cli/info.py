from dataclasses import asdict

from answerpick.cli import options
from answerpick.cli.output import say, say_json


def run(path: options.Kb, as_json: options.Json = False) -> None:
    """Show a knowledge base's size, encoder, sources and latest changes."""
    with options.opened(path) as kb:
        info = kb.info()
    if as_json:
        say_json(asdict(info))
        return
    say(f"Entries: {info.entries:,}")
    say(f"Encoder: {info.encoder or 'not yet chosen'}" + (" (follows the language)" if info.automatic_encoder else ""))
    say(f"Learned: {'yes' if info.learned else 'no'}")
    if info.promise:
        say(f"Promise: {info.promise}")
    say(f"Format:  {info.format}")
    say("Sources:")
    for source, count in info.sources.items():
        say(f"  {count:>7,}  {source}")
    say("Latest changes:")
    for change in info.changes:
        say(f"  {change.number:>7}  {change.time}  {change.summary}")
