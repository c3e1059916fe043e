"""`train`, which checks what it is given before torch is loaded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from answerpick.errors import InputError, ModelError
from answerpick.neural.data import Corpus, load_corpus
from answerpick.neural.presets import PRESETS, Recipe
from answerpick.progress import Progress, silent
from answerpick.runtime.manifest import MANIFEST

if TYPE_CHECKING:
    from answerpick.neural.dual import DualEncoder
    from answerpick.neural.trainer import History

CHECKPOINT = "checkpoint.safetensors"
Build = Callable[[Recipe, Sequence[str]], "DualEncoder"]


@dataclass(frozen=True, slots=True)
class Trained:
    """The network at its best validation score. Under torchrun, only the `leader` process writes `folder`."""

    folder: Path
    network: "DualEncoder"
    history: "History"
    leader: bool


def train(
    network: str | Build,
    data: str | PathLike[str] | Corpus,
    out: str | PathLike[str],
    *,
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
    if not all(map(find_spec, ("torch", "transformers", "matplotlib"))):
        raise ModelError("Training needs the train extra. In answerpick's folder, run: pip install '.[train]'")
    folder = Path(out)
    if resume and not (folder / CHECKPOINT).exists():
        raise InputError(f"{folder} has no checkpoint to resume from. Leave out --resume to start anew.")
    if not resume and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        advice = "Add --resume to go on with it, or name" if (folder / CHECKPOINT).exists() else "Name"
        what = "a model" if (folder / MANIFEST).exists() else "files"
        raise InputError(f"{folder} already holds {what}. {advice} a new folder.")
    corpus = data if isinstance(data, Corpus) else load_corpus(Path(data), seed=recipe.seed)

    from answerpick.neural.selection import fit

    trained, history, leader = fit(
        None if isinstance(network, str) else network, recipe, corpus, folder / CHECKPOINT, progress
    )
    return Trained(folder, trained, history, leader)
