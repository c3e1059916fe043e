"""What every network shares: a tokenizer, batches of like length, and the fastest number type."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import overload

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from answerpick.runtime.manifest import Manifest

_TEXTS_AT_ONCE = 2_048


class Network(nn.Module):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.tokenizer = tokenizer

    def export(self, folder: Path) -> Manifest:
        """Write the graphs and the tokenizer, and say how to run them."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def in_groups(self, lengths: Sequence[int], most_tokens: int, run: Callable[[list[int]], Tensor]) -> Tensor:
        """`run` on groups of places of like length, so that little is padded, with its rows put back in order."""
        groups = by_length(lengths, most_tokens)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=fastest_type(self.device) == torch.bfloat16):
            rows = [run(group).float() for group in groups]
        return torch.cat(rows)[torch.tensor(list(chain.from_iterable(groups))).argsort()]


class Tokenized(Sequence[Tensor]):
    """Texts' ids end to end, since millions of small tensors would not fit in memory. An empty text is the token 0."""

    def __init__(self, tokenizer: Tokenizer, texts: Sequence[str]) -> None:
        self._parts: list[tuple[Tensor, Sequence[int]]] = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            ids = [each.ids or [0] for each in tokenizer.encode_batch_fast(texts[start : start + _TEXTS_AT_ONCE])]
            flat = torch.from_numpy(np.fromiter(chain.from_iterable(ids), np.int32))
            self._parts.append((flat, np.cumsum([0, *map(len, ids)]).data))
        self._length = len(texts)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, place: int) -> Tensor: ...
    @overload
    def __getitem__(self, place: slice) -> list[Tensor]: ...
    def __getitem__(self, place: int | slice) -> Tensor | list[Tensor]:
        if isinstance(place, slice):
            return [self[each] for each in range(self._length)[place]]
        part, place = divmod(range(self._length)[place], _TEXTS_AT_ONCE)
        flat, starts = self._parts[part]
        return flat[starts[place] : starts[place + 1]].long()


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
