"""The `PairScorer` contract, and a model folder that meets it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from answerpick.runtime.manifest import TOKENIZER, Manifest, damaged, trained_on
from answerpick.runtime.network import Input, Network
from answerpick.runtime.tokens import HubTokens


class PairScorer(Protocol):
    """Reads two texts together. A higher score means that the second suits the first better."""

    def trained_on(self) -> frozenset[int]: ...

    def scores(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]: ...


class FolderPairScorer:
    def __init__(self, folder: Path, contract: str = "PairScorer") -> None:
        manifest = Manifest.read(folder, contract)
        self._folder, self._most = folder, manifest.max_tokens
        self._network = Network(folder, manifest)
        try:
            self._tokens = HubTokens(folder / TOKENIZER, manifest.max_tokens)
        except Exception as error:  # tokenizers raises a bare Exception.
            raise damaged(folder, error) from error

    def trained_on(self) -> frozenset[int]:
        return trained_on(self._folder)

    def scores(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return self.outputs(pairs).reshape(len(pairs))

    def outputs(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        outputs = self._network.map(
            pairs, lambda pair: Input(*self._tokens.pair(*shortened(pair, self._most))), np.ravel
        )
        return np.array(outputs, np.float32)


def shortened(pair: tuple[str, str], most_tokens: int) -> tuple[str, str]:
    """Without text that would be tokenized only to be cut."""
    return pair[0][: 8 * most_tokens], pair[1][: 8 * most_tokens]
