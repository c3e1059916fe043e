"""The `Encoder` contract, and a model folder that meets it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from answerpick.runtime import tokens
from answerpick.runtime.manifest import PASSAGE_GRAPH, Manifest, trained_on
from answerpick.runtime.network import Input, Network

Vectors = NDArray[np.float32]


class Encoder(Protocol):
    """Turns texts into unit vectors. A text's vector never depends on its neighbours."""

    fingerprint: str
    max_tokens: int
    unrelated: float
    latin_only: bool
    by_l1: bool
    symmetric: bool  # whether a text has one vector as a question and as a passage

    def __hash__(self) -> int: ...

    def trained_on(self) -> frozenset[int]:
        """The wording keys of the questions that `train` fitted it on, whose scores flatter it."""

    def rarity(self, word: str) -> float:
        """From 0 to 1, with no corpus: vocabularies list their commonest pieces first."""

    def questions(self, texts: Sequence[str]) -> Vectors: ...
    def passages(self, texts: Sequence[str]) -> Vectors: ...


class FolderEncoder:
    """An encoder in a model folder. The tokenizer and graph load when first used."""

    def __init__(self, folder: Path, manifest: Manifest | None = None) -> None:
        self._folder = folder
        self._manifest = manifest or Manifest.read(folder, "Encoder")
        self._for_questions = self._for_passages = Network(folder, self._manifest)
        if self._manifest.two_sided:
            self._for_passages = Network(folder, self._manifest, PASSAGE_GRAPH)
        self.by_l1 = self._manifest.by_l1
        self.symmetric = (
            not self._manifest.two_sided and self._manifest.question_prefix == self._manifest.passage_prefix
        )
        self.fingerprint = self._manifest.fingerprint
        self.max_tokens = self._manifest.max_tokens
        self.unrelated = self._manifest.unrelated
        self.latin_only = self._manifest.latin_only

    @property
    def folder(self) -> Path:
        return self._folder

    def questions(self, texts: Sequence[str]) -> Vectors:
        return self._encode(self._for_questions, self._manifest.question_prefix, texts)

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._encode(self._for_passages, self._manifest.passage_prefix, texts)

    def trained_on(self) -> frozenset[int]:
        return trained_on(self._folder)

    def rarity(self, word: str) -> float:
        return min(float((max(sum(self._ids(word)) - self._marks, 1) / self._tokens.size) ** 0.5), 1.0)

    @cached_property
    def _marks(self) -> int:
        return sum(self._tokens(""))

    @cached_property
    def _tokens(self) -> tokens.Tokens:
        return tokens.load(self._folder, self._manifest.max_tokens, self._manifest.keep_end)

    def _ids(self, text: str) -> list[int]:
        return self._tokens(text.lower() if self._manifest.lower_case else text) or [0]

    def _encode(self, network: Network, prefix: str, texts: Sequence[str]) -> Vectors:
        return np.array(network.map(texts, lambda text: Input(self._ids(prefix + text)), self._pool), np.float32)

    def _pool(self, states: Vectors) -> Vectors:
        """(length, width) to a unit vector."""
        vector: Vectors = states[0] if self._manifest.pooling == "cls" else states.sum(axis=0)
        return vector / max(float(vector @ vector) ** 0.5, 1e-12)
