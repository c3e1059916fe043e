"""The `PairScorer` contract, and a model folder that meets it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from answerpick.runtime.manifest import TOKENIZER, Manifest, damaged
from answerpick.runtime.network import Input, Network
from answerpick.runtime.tokens import HubTokens


class PairScorer(Protocol):
    """Reads two texts together. A higher score means that the second suits the first better."""

    def scores(self, first: str, seconds: Sequence[str]) -> NDArray[np.float32]: ...


class FolderPairScorer:
    def __init__(self, folder: Path) -> None:
        manifest = Manifest.read(folder, "PairScorer")
        self._network = Network(folder, manifest)
        try:
            self._tokens = HubTokens(folder / TOKENIZER, manifest.max_tokens)
        except Exception as error:  # tokenizers raises a bare Exception.
            raise damaged(folder, error) from error

    def scores(self, first: str, seconds: Sequence[str]) -> NDArray[np.float32]:
        return np.concatenate(
            self._network.map(seconds, lambda second: Input(*self._tokens.pair(first, second)), np.ravel)
        )
