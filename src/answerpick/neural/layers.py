"""Parts that several families of networks share."""

from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from answerpick.neural.packed import windows
from answerpick.neural.presets import Recipe
from answerpick.neural.vocabulary import first_embeddings

_CELLS = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}


def embedding(recipe: Recipe, tokenizer: Tokenizer, texts: Sequence[str]) -> nn.Embedding:
    table = torch.from_numpy(first_embeddings(recipe, tokenizer, texts))
    return nn.Embedding(*table.shape, _weight=table, _freeze=recipe.freeze_embeddings)  # type: ignore[misc]


def recurrent(cell: str, inputs: int, size: int) -> nn.RNNBase:
    layer: nn.RNNBase = _CELLS[cell](inputs, size, batch_first=True)
    if cell != "rnn":  # The second gate of both keeps the old state. Start it open, or a text's start is lost.
        nn.init.constant_(layer.get_parameter("bias_hh_l0")[size : 2 * size], 2.0)
    return layer


class Convolutions(nn.ModuleList):
    """Several widths side by side. A window starts at every token, and reads zeros past the end."""

    def __init__(self, size: int, recipe: Recipe) -> None:
        super().__init__(nn.Linear(width * size, recipe.filters) for width in recipe.widths)
        self.widths, self.size = recipe.widths, recipe.filters * len(recipe.widths)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch, length, size) to (batch, length, widths * filters), after ReLU, and zero in the padding."""
        states = states * mask[..., None]
        found = torch.cat([layer(windows(states, width)) for layer, width in zip(self, self.widths, strict=True)], 2)
        return functional.relu(found) * mask[..., None]


def mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
