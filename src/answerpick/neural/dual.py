"""The base of networks that give a question and an answer a vector each."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from answerpick.neural import export
from answerpick.neural.base import Network, Tokenized, pad
from answerpick.runtime.manifest import GRAPH, PASSAGE_GRAPH, Manifest

_TEXTS_AT_ONCE = 256


class DualEncoder(Network):
    """A subclass needs only `forward`. Set `two_sided` if it treats questions and answers differently."""

    two_sided = False

    def forward(self, ids: Tensor, mask: Tensor, passage: bool) -> Tensor:
        """(batch, length) ids, and whether each is real, to (batch, width). Every text has at least one token."""
        raise NotImplementedError

    def outputs(self, texts: Sequence[Tensor], passage: bool) -> list[Tensor]:
        """The vectors that each get a loss, the network's own last. Override it to offer a faster way than padding."""
        return [self(*pad(texts, self.device), passage)]

    def grouped(self, texts: Sequence[Tensor], passage: bool, most_tokens: int) -> Tensor:
        """`forward` over groups of texts of like length."""
        return self.in_groups(
            [len(text) for text in texts],
            most_tokens,
            lambda group: self(*pad([texts[place] for place in group], self.device), passage),
        )

    def export(self, folder: Path) -> Manifest:
        ids = torch.zeros(1, 7, dtype=torch.int64)
        export.trace(self, lambda ids: self(ids, ids >= 0, False)[:, None], {"input_ids": ids}, folder / GRAPH)
        if self.two_sided:
            export.trace(
                self, lambda ids: self(ids, ids >= 0, True)[:, None], {"input_ids": ids}, folder / PASSAGE_GRAPH
            )
        return Manifest("Encoder", "", export.save_tokenizer(self, folder), pooling="cls", two_sided=self.two_sided)

    def tokenize(self, texts: Sequence[str], passage: bool) -> Sequence[Tensor]:
        return Tokenized(self.tokenizer, texts)

    @torch.no_grad()
    def vectors(self, texts: Sequence[Tensor], passage: bool) -> Tensor:
        """Unit vectors, for measuring rather than training."""
        self.eval()
        batches = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
        return torch.cat([nn.functional.normalize(self.outputs(batch, passage)[-1].float()) for batch in batches])
