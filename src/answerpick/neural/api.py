"""`train`, which checks what it is given before torch is loaded."""

import shutil
from dataclasses import dataclass, replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from answerpick.errors import InputError, ModelError
from answerpick.neural.data import Corpus, Data, Pairs, Threads
from answerpick.neural.history import History
from answerpick.neural.loading import load
from answerpick.neural.presets import PRESETS, Recipe
from answerpick.progress import Progress, silent
from answerpick.records import FileName
from answerpick.runtime.manifest import MANIFEST

if TYPE_CHECKING:
    from answerpick.neural.jobs import Build

CHECKPOINT = "checkpoint.safetensors"
_KINDS = {"selection": Corpus, "pairs": Pairs, "threads": Threads}


@dataclass(frozen=True, slots=True)
class Trained:
    """The network at its best validation score. Under torchrun, only the `leader` process writes `folder`."""

    folder: Path
    network: Any
    history: History
    leader: bool
    recipe: Recipe


def train(
    network: "str | Build",
    data: FileName | Data,
    out: FileName,
    *,
    examples: FileName | None = None,
    valid: FileName | None = None,
    resume: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Trained:
    """Train a preset, or the network that a function builds from a recipe and the texts, and export it to `out`.

    `options` change the fields of `Recipe`. With `resume`, training goes on from the checkpoint in `out`.
    """
    if isinstance(network, str) and network not in PRESETS:
        raise InputError(f"There is no preset {network}. The presets are: {', '.join(PRESETS)}.")
    recipe = (PRESETS[network][1] if isinstance(network, str) else Recipe()).changed(options)
    if recipe.questions_only and recipe.network != "transformer":
        raise InputError("questions_only is an option of the transformer preset.")
    if recipe.network != "crf" and not all(map(find_spec, ("torch", "transformers", "matplotlib"))):
        raise ModelError("Training needs the train extra. In answerpick's folder, run: pip install '.[train]'")
    folder = Path(out)
    if resume and not (folder / CHECKPOINT).exists():
        raise InputError(f"{folder} has no checkpoint to resume from. Leave out --resume to start anew.")
    if not resume and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        advice = "Add --resume to go on with it, or name" if (folder / CHECKPOINT).exists() else "Name"
        what = "a model" if (folder / MANIFEST).exists() else "files"
        raise InputError(f"{folder} already holds {what}. {advice} a new folder.")
    if isinstance(data, str | PathLike):
        data = load(recipe, Path(data), Path(examples) if examples else None, Path(valid) if valid else None, progress)
    if not isinstance(data, _KINDS[recipe.job]):
        raise InputError(
            f"This network trains on a file or a {_KINDS[recipe.job].__name__}, not a {type(data).__name__}."
        )
    if isinstance(data, Corpus) and data.conversations:
        recipe = replace(recipe, keep_end=True)
    if isinstance(data, Threads) and recipe.network == "crf":
        from answerpick.neural.chains import fit_crf

        trained = Trained(folder, None, fit_crf(recipe, data, folder), True, recipe)
    else:
        from answerpick.neural.jobs import fit

        build = None if isinstance(network, str) else network
        trained = Trained(folder, *fit(build, recipe, data, folder / CHECKPOINT, progress), recipe)
    # onnx and safetensors write files that only their owner can read, whatever the umask.
    for file in filter(Path.is_file, folder.iterdir()) if trained.leader else ():
        shutil.copymode(folder / MANIFEST, file)
    return trained
