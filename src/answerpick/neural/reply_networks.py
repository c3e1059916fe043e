"""The dual encoders that choose a conversation's next reply, as used on the corpus of Lowe et al. (2015)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from answerpick.neural import layers
from answerpick.neural.base import fastest_type, pad
from answerpick.neural.dual import DualEncoder
from answerpick.neural.packed import Packed, convolve_and_pool
from answerpick.neural.presets import Recipe
from answerpick.neural.vocabulary import make_tokenizer

_TOKENS_AT_ONCE = 2_560


class ReplyEncoder(DualEncoder):
    """One encoder reads both sides.

    The scorer is a dense layer on the product of the two vectors. Its weights multiply the conversation's vector, which
    leaves a plain product, so a bank's vectors are computed once.
    """

    two_sided = True

    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        super().__init__(make_tokenizer(recipe, texts))
        self.recipe, size = recipe, recipe.embedding_size
        self.embedding = layers.embedding(recipe, self.tokenizer, texts)
        self.dropout = nn.Dropout(recipe.dropout)
        self.before = layers.Convolutions(size, recipe) if recipe.convolution == "before" else None
        size = self.before.size if self.before else size
        self.cell = layers.recurrent(recipe.cell, size, recipe.hidden) if recipe.cell != "none" else None
        size = recipe.hidden if self.cell else size
        self.after = layers.Convolutions(size, recipe) if recipe.convolution == "after" else None
        self.scorer = nn.Parameter(torch.ones(self.after.size if self.after else size))

    def forward(self, ids: Tensor, mask: Tensor, passage: bool) -> Tensor:
        return self._above(self.embedding(ids), mask, passage)

    def outputs(self, texts: Sequence[Tensor], passage: bool) -> list[Tensor]:
        if not self.before or self.cell or self.after or self.device.type != "cpu":
            return [self._grouped(texts, passage)]
        packed = Packed.of(texts, max(self.recipe.widths) - 1)
        states = self.dropout(self.embedding(packed.ids.clamp(min=0))) * (packed.ids >= 0)[:, None]
        pooled = [
            convolve_and_pool(states, layer.get_parameter("weight"), packed, 1, fastest_type(self.device))
            + layer.get_parameter("bias")
            for layer in self.before
        ]
        return [self._scored(torch.cat(pooled, dim=1).relu(), passage)]

    def _grouped(self, texts: Sequence[Tensor], passage: bool) -> Tensor:
        # Each lookup costs a gradient the size of its table, so the groups share a table of the rows in use.
        used, places = torch.unique(torch.cat(list(texts)), return_inverse=True)
        table, lengths = self.embedding(used.to(self.device)), [len(text) for text in texts]
        texts = places.split(lengths)

        def run(group: list[int]) -> Tensor:
            ids, mask = pad([texts[place] for place in group], self.device)
            return self._above(nn.functional.embedding(ids, table), mask, passage)

        return self.in_groups(lengths, _TOKENS_AT_ONCE, run)

    def _above(self, states: Tensor, mask: Tensor, passage: bool) -> Tensor:
        states = self.dropout(states)  # (batch, length, size)
        if self.before:
            states = self.before(states, mask)
        if self.cell:  # Padding follows the text, so it cannot reach a real position's state.
            states = self.cell(states)[0]
        if self.after:
            vectors = self.after(states, mask).amax(dim=1)
        elif self.cell:
            last = mask.sum(dim=1)[:, None, None] - 1
            vectors = states.gather(1, last.expand(-1, 1, states.shape[2]))[:, 0]
        elif self.before:
            vectors = states.amax(dim=1)
        else:
            vectors = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        return self._scored(vectors, passage)

    def _scored(self, vectors: Tensor, passage: bool) -> Tensor:
        return vectors if passage else vectors * self.scorer
