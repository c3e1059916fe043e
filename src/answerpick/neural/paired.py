"""The base of networks that read two texts together."""

from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Tokenizer, processors
from torch import Tensor

from answerpick.neural import export
from answerpick.neural.base import Network, pad
from answerpick.neural.presets import Recipe
from answerpick.neural.vocabulary import make_tokenizer
from answerpick.runtime.manifest import GRAPH, Manifest
from answerpick.runtime.pairs import shortened

_SEPARATOR = "[SEP]"


class PairNetwork(Network):
    """A subclass needs only `forward`."""

    tokens_at_once = 2_048

    def forward(self, ids: Tensor, second: Tensor, mask: Tensor) -> Tensor:
        """(batch, length) ids, 1 where each is of the second text, and whether each is real, to (batch, outputs)."""
        raise NotImplementedError

    def outputs(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        encodings = self.tokenizer.encode_batch_fast([shortened(pair, self.most_tokens) for pair in pairs])
        rows = [torch.tensor([each.ids, each.type_ids]).T for each in encodings]

        def run(group: list[int]) -> Tensor:
            both, mask = pad([rows[place] for place in group], self.device)
            result: Tensor = self(both[..., 0], both[..., 1], mask)
            return result

        return self.in_groups([len(row) for row in rows], self.tokens_at_once, run)

    def export(self, folder: Path) -> Manifest:
        second = torch.tensor([[0, 0, 0, 1, 1, 1, 1]])
        inputs = {"input_ids": torch.zeros_like(second), "token_type_ids": second}
        export.trace(self, lambda ids, second: self(ids, second, ids >= 0), inputs, folder / GRAPH)
        return Manifest("PairScorer", "", export.save_tokenizer(self, folder))

    @property
    def most_tokens(self) -> int:
        return int((self.tokenizer.truncation or {})["max_length"])


def pair_tokenizer(recipe: Recipe, texts: Sequence[str]) -> Tokenizer:
    """It closes each text with a separator, so neither is ever empty."""
    tokenizer = make_tokenizer(recipe, texts)
    tokenizer.add_special_tokens([_SEPARATOR])
    tokenizer.post_processor = processors.TemplateProcessing(
        f"$A {_SEPARATOR}", f"$A {_SEPARATOR} $B:1 {_SEPARATOR}:1", [(_SEPARATOR, tokenizer.token_to_id(_SEPARATOR))]
    )
    return tokenizer


def sides(ids: Tensor, second: Tensor, mask: Tensor, most: int, *, trim: bool = True) -> tuple[Tensor, Tensor]:
    """The ids and masks of the first texts and then the second, as (2, batch, length), cut or padded to `most`."""
    count = (second * mask).sum(dim=1)
    lengths = torch.stack([mask.sum(dim=1) - count, count])
    if trim and not torch.onnx.is_in_onnx_export():
        most = min(most, int(lengths.max()))
    steps = torch.arange(most, device=ids.device)
    real = steps < lengths[..., None]
    return torch.stack([ids.gather(1, steps * real[0]), ids.gather(1, (steps + lengths[0, :, None]) * real[1])]), real
