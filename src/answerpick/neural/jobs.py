"""Builds a recipe's network and its job's task, trains them, and exports the result."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from answerpick.neural import pair_networks, thread_networks
from answerpick.neural.base import Network
from answerpick.neural.data import Data
from answerpick.neural.export import export
from answerpick.neural.history import History, plot
from answerpick.neural.labelling import PairLabels, ThreadLabels
from answerpick.neural.presets import Recipe
from answerpick.neural.qacnn import QaCnn
from answerpick.neural.reply_networks import ReplyEncoder
from answerpick.neural.selection import Selection
from answerpick.neural.team import gathered
from answerpick.neural.trainer import Task, Trainer
from answerpick.neural.transformer import PairTransformer, Transformer
from answerpick.progress import Progress

Build = Callable[[Recipe, Sequence[str]], Network]

NETWORKS: dict[str, Build] = {
    "qacnn": QaCnn,
    "transformer": Transformer,
    "dual": ReplyEncoder,
    "pair-bilstm": pair_networks.BiLstm,
    "pair-cnn": pair_networks.Cnn,
    "pair-matrix-cnn": pair_networks.MatrixCnn,
    "pair-transformer": PairTransformer,
    "arc2": thread_networks.Arc2,
}
_TASKS: dict[str, Callable[[Any, Recipe, Any, Progress], Task]] = {
    "selection": Selection,
    "pairs": PairLabels,
    "threads": ThreadLabels,
}


def fit(
    build: Build | None, recipe: Recipe, data: Data, checkpoint: Path, progress: Progress
) -> tuple[Network, History, bool]:
    """Returns the network, its history, and whether this process wrote the folder."""
    with gathered() as team:
        torch.manual_seed(recipe.seed)
        network = (build or NETWORKS[recipe.network])(recipe, data.texts()).to(team.device)
        task = _TASKS[recipe.job](network, recipe, data, progress)
        history = Trainer(network, task, recipe, checkpoint, team).run(progress)
    if team.is_leader:
        network.cpu().eval()
        export(checkpoint.parent, task.export, data.trained_on())
        plot(history, f"{recipe.score_name} on validation data", checkpoint.with_name("curve.png"))
    return network, history, team.is_leader
