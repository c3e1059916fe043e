from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from answerpick.cli import options
from answerpick.cli.output import Bars, say, say_json, say_table
from answerpick.errors import InputError

_USES = {
    "selection": "import --encoder or learn --signal",
    "replies": "replies rank --model or replies learn --signal",
    "pairs": "duplicates compare --model or duplicates learn --signal",
    "threads": "threads label --model",
}


def run(
    network: Annotated[str | None, Argument(metavar="NETWORK", help="A preset; see --list.")] = None,
    data: Annotated[
        str | None,
        Argument(metavar="DATA", help="Entries, a knowledge base, InsuranceQA, pairs, conversations or threads."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The new model folder.")] = None,
    examples: Annotated[Path | None, Option(metavar="FILE", help="Labelled questions for the entries in DATA.")] = None,
    valid: Annotated[Path | None, Option(metavar="FILE", help="Validation data. Else some is set aside.")] = None,
    minutes: Annotated[float | None, Option(help="Fit the schedule of training into this time.")] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="OPTION=VALUE", help="Change the preset, as in filters=2000. May be repeated."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the checkpoint in DIR.")] = False,
    describe: Annotated[bool, Option("--list", help="Describe the presets.")] = False,
    as_json: options.Json = False,
) -> None:
    """Train a matching network, and export it for use without torch."""
    from answerpick import neural

    if describe and as_json:
        for name, (description, recipe) in neural.PRESETS.items():
            say_json({"preset": name, "description": description, "options": asdict(recipe)})
    elif describe:
        say_table([["preset", "network"], *([name, text] for name, (text, _) in neural.PRESETS.items())])
        say("\nHL is a dense layer with tanh, CNN a convolution, P the maximum over time, and T tanh.")
    elif not (network and data and out):
        raise InputError("Give a preset, the data and a folder: answerpick train qacnn-2 DATA --out DIR. See --list.")
    else:
        chosen = options.pairs_of("--set", changes) | ({} if minutes is None else {"minutes": str(minutes)})
        neural.Recipe().changed(chosen)  # An unknown name must not pass for one of train's own arguments.
        with Bars() as bars, options.as_file(data) as file:
            trained = neural.train(
                network, file, out, examples=examples, valid=valid, resume=resume, progress=bars, **chosen
            )
        best, last = trained.history.best, trained.history.checks[-1]
        if trained.leader and as_json:
            say_json({"folder": str(out), "best": asdict(best), "checks": [asdict(c) for c in trained.history.checks]})
        elif trained.leader:
            score = f"{trained.recipe.score_name} {best.score:.1%}"
            say(f"Validation {score} at step {best.step:,} of {last.step:,}, in {last.seconds:.0f} s.")
            use = _USES["replies" if trained.recipe.keep_end else trained.recipe.job]
            say(f"{out} holds the model. Use it with {use} {out}.")
