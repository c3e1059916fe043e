"""The ARC-II matcher of Hu et al. (2014), and the R&CNN of Zhou et al. (2015) that runs along its vectors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from answerpick.neural import export, layers
from answerpick.neural.packed import windows
from answerpick.neural.paired import PairNetwork, pair_tokenizer, sides
from answerpick.neural.presets import Recipe
from answerpick.posts import LABELS
from answerpick.runtime.manifest import THREAD_GRAPH, Manifest

_WINDOW, _CONVOLUTIONS = 3, 3


class Arc2(PairNetwork):
    """`forward` gives a comment's vector, and `along` labels a thread's vectors. With a `cell` it is R&CNN."""

    tokens_at_once = 1 << 14

    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        super().__init__(pair_tokenizer(recipe, texts))
        size, filters, self.is_sigmoid = _WINDOW * recipe.embedding_size, recipe.filters, recipe.cell == "rnn"
        self.embedding, self.dropout = layers.embedding(recipe, self.tokenizer, texts), nn.Dropout(recipe.dropout)
        self.question, self.comment = nn.Linear(size, filters), nn.Linear(size, filters, bias=False)
        self.convolutions = nn.ModuleList(nn.Conv2d(filters, filters, 2) for _ in range(_CONVOLUTIONS))
        cells = max(recipe.max_tokens // 2 >> _CONVOLUTIONS + 1, 1)
        self.length = cells << _CONVOLUTIONS + 1
        self.vector = nn.Linear(filters * cells**2, recipe.hidden)
        self.cell = layers.recurrent(recipe.cell, recipe.hidden, recipe.hidden) if recipe.cell != "none" else None
        self.output = nn.Linear(recipe.hidden, len(LABELS))
        self._start_shallow()

    @torch.no_grad()
    def _start_shallow(self) -> None:
        """It starts as plain pooling of the comment's rarer windows. From random weights the stack hardly learns."""
        self.question.weight.mul_(0.2)
        self.question.get_parameter("bias").sub_(0.7)
        for convolution in self.convolutions:
            weight = convolution.get_parameter("weight")
            weight.mul_(0.2)
            weight[:, :, 0, 0] += torch.eye(len(weight))
        if self.cell and self.is_sigmoid:
            self.cell.get_parameter("weight_hh_l0").mul_(0.3)
            self.cell.get_parameter("weight_ih_l0").add_(torch.eye(self.cell.hidden_size))
            self.output.weight.mul_(3)

    def forward(self, ids: Tensor, second: Tensor, mask: Tensor) -> Tensor:
        ids, mask = sides(ids, second, mask, self.length, trim=False)
        spans = windows(self.embedding(ids) * self.dropout(mask[..., None].float()), _WINDOW)  # It drops whole tokens.
        # A cell is ReLU(question's window + comment's window), so the 2x2 maximum can be taken on each side first.
        question, comment = (
            layer(spans[n]).masked_fill(~mask[n, ..., None], -1e4).unflatten(1, (self.length // 2, 2)).amax(dim=2)
            for n, layer in enumerate((self.question, self.comment))
        )
        grid = (question[:, :, None] + comment[:, None]).relu().permute(0, 3, 1, 2)  # (batch, filters, length, length)
        for depth, convolution in enumerate(self.convolutions, 1):
            rows, columns = mask[:, :, :: 1 << depth]
            # Padding stays zero throughout.
            real = rows[:, None, :, None] & columns[:, None, None]
            grid = functional.max_pool2d(convolution(functional.pad(grid, (0, 1, 0, 1))).where(real, 0), 2).relu()
        result: Tensor = self.vector(self.dropout(grid.flatten(1))).relu()
        return result

    def along(self, vectors: Tensor) -> Tensor:
        """(threads, comments, hidden) to (threads, comments, labels)."""
        if self.cell and self.is_sigmoid:
            # sigmoid(x) = (tanh(x / 2) + 1) / 2, so torch's tanh cell is the sigmoid one with its weights rescaled.
            vectors = (self.cell(vectors, -torch.ones_like(vectors[None, :, 0]))[0] + 1) / 2
        elif self.cell:
            vectors = self.cell(vectors)[0]
        result: Tensor = self.output(vectors)
        return result

    def export(self, folder: Path) -> Manifest:
        states = torch.zeros(1, 5, self.vector.out_features)
        export.trace(self, lambda states: self.along(states).softmax(dim=2), {"states": states}, folder / THREAD_GRAPH)
        return replace(super().export(folder), contract="ThreadLabeller")
