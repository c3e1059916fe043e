"""Zhang Junlin's three networks that tell whether two questions ask the same thing. Each gives the log odds."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from answerpick.neural import layers
from answerpick.neural.packed import windows
from answerpick.neural.paired import PairNetwork, pair_tokenizer, sides
from answerpick.neural.presets import Recipe

_GRAM = 3


class _Embedded(PairNetwork):
    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        super().__init__(pair_tokenizer(recipe, texts))
        self.embedding, self.dropout = layers.embedding(recipe, self.tokenizer, texts), nn.Dropout(recipe.dropout)


class BiLstm(_Embedded):
    """Both questions as one sequence, through stacked BiLSTM layers, and the mean over time."""

    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        super().__init__(recipe, texts)
        sizes = [recipe.embedding_size, *[2 * recipe.hidden] * (recipe.layers - 1)]
        self.onward, self.backward = (
            nn.ModuleList(layers.recurrent("lstm", size, recipe.hidden) for size in sizes) for _ in range(2)
        )
        self.output = nn.Linear(2 * recipe.hidden, 1)

    def forward(self, ids: Tensor, second: Tensor, mask: Tensor) -> Tensor:
        # Each text is turned round within its own length, so that padding comes last in both directions.
        lengths = mask.sum(dim=1, keepdim=True)
        turned = (lengths - mask.long().cumsum(dim=1))[..., None]  # (batch, length, 1)

        def turn(states: Tensor) -> Tensor:
            return states.gather(1, turned.expand_as(states))

        states = self.embedding(ids)
        for onward, backward in zip(self.onward, self.backward, strict=True):
            states = self.dropout(states)
            states = torch.cat([onward(states)[0], turn(backward(turn(states))[0])], dim=2)
        result: Tensor = self.output((states * mask[..., None]).sum(dim=1) / lengths)
        return result


class Cnn(_Embedded):
    """One CNN on each question, and an MLP on how the two vectors differ and agree."""

    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        super().__init__(recipe, texts)
        self.convolutions = layers.Convolutions(recipe.embedding_size, recipe)
        self.output = layers.mlp(2 * self.convolutions.size, recipe.hidden, 1, recipe.dropout)

    def forward(self, ids: Tensor, second: Tensor, mask: Tensor) -> Tensor:
        ids, mask = (each.flatten(0, 1) for each in sides(ids, second, mask, self.most_tokens // 2))
        a, b = self.convolutions(self.dropout(self.embedding(ids)), mask).amax(dim=1).tanh().chunk(2)
        result: Tensor = self.output(torch.cat([(a - b).abs(), a * b], dim=1))
        return result


class MatrixCnn(_Embedded):
    """The cosines between the two questions' 3-grams, as an image for a CNN, and an MLP."""

    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        super().__init__(recipe, texts)
        self.first = nn.Conv2d(1, recipe.filters, 3, padding=1)
        self.second = nn.Conv2d(recipe.filters, recipe.filters, 3, padding=1)
        self.output = layers.mlp(3 * recipe.filters, recipe.hidden, 1, 0)

    def forward(self, ids: Tensor, second: Tensor, mask: Tensor) -> Tensor:
        ids, mask = sides(ids, second, mask, self.most_tokens // 2)
        a, b = functional.normalize(windows(self.dropout(self.embedding(ids)) * mask[..., None], _GRAM), dim=-1)
        cells = (mask[0, :, :, None] & mask[1, :, None])[:, None]  # (batch, 1, first, second)
        image = (a @ b.transpose(1, 2))[:, None] * 3
        for convolution in (self.first, self.second):
            image = convolution(image).relu() * cells
        # Each 3-gram's best match, averaged over either question, and the best of all.
        rows, columns = (image.amax(dim=3 - n).sum(dim=2) / mask[n].sum(dim=1, keepdim=True) for n in range(2))
        result: Tensor = self.output(torch.cat([rows, columns, image.amax(dim=(2, 3))], dim=1))
        return result
