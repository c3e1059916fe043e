"""The base of networks that give a question and an answer a vector each."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from answerpick.runtime.manifest import Manifest

_TEXTS_AT_ONCE = 256


class DualEncoder(nn.Module):
    """A subclass needs only `forward`. Set `two_sided` if it treats questions and answers differently."""

    two_sided = False

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.tokenizer = tokenizer

    def forward(self, ids: Tensor, mask: Tensor, passage: bool) -> Tensor:
        """(batch, length) ids, and whether each is real, to (batch, width). Every text has at least one token."""
        raise NotImplementedError

    def outputs(self, texts: Sequence[Tensor], passage: bool) -> list[Tensor]:
        """The vectors that each get a loss, the network's own last. Override it to offer a faster way than padding."""
        return [self(*pad(texts, self.device), passage)]

    def export(self, folder: Path) -> Manifest:
        """Write the graphs and the tokenizer, and say how to run them."""
        from answerpick.neural.export import trace

        return trace(self, folder)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tokenize(self, texts: Sequence[str], passage: bool) -> list[Tensor]:
        """An empty text reads as the one token 0, here and in the exported model."""
        batches = (texts[start : start + 2048] for start in range(0, len(texts), 2048))
        return [torch.tensor(each.ids or [0]) for batch in batches for each in self.tokenizer.encode_batch_fast(batch)]

    @torch.no_grad()
    def vectors(self, texts: Sequence[Tensor], passage: bool) -> Tensor:
        """Unit vectors, for measuring rather than training."""
        self.eval()
        batches = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
        return torch.cat([nn.functional.normalize(self.outputs(batch, passage)[-1].float()) for batch in batches])


def pad(texts: Sequence[Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    ids = nn.utils.rnn.pad_sequence(list(texts), batch_first=True)
    mask = torch.arange(ids.shape[1]) < torch.tensor([len(text) for text in texts])[:, None]
    return ids.to(device), mask.to(device)


def by_length(lengths: Sequence[int], most_tokens: int) -> list[list[int]]:
    """Places of texts in groups of like length, each within `most_tokens` once padded."""
    groups: list[list[int]] = [[]]
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if groups[-1] and (len(groups[-1]) + 1) * lengths[place] > most_tokens:
            groups.append([])
        groups[-1].append(place)
    return groups


@cache
def fastest_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the processor has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    import numkong

    has = numkong.get_capabilities()
    return torch.bfloat16 if has.get("genoa") or has.get("sapphireamx") else torch.float32
