"""Labelled pairs, and labelled threads, as tasks for the trainer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from answerpick.candidates import Ints
from answerpick.evaluation.classes import macro_f1
from answerpick.neural.data import Pairs, Threads, identity_of
from answerpick.neural.paired import PairNetwork
from answerpick.neural.presets import Recipe
from answerpick.neural.thread_networks import Arc2
from answerpick.posts import LABELS, Thread
from answerpick.progress import Progress
from answerpick.runtime.manifest import Manifest

_MOST_VALID = 2_000
_UNLABELLED = -100


class PairLabels:
    def __init__(self, network: PairNetwork, recipe: Recipe, data: Pairs, progress: Progress) -> None:
        self._network, self._data = network, data
        self.size, self.identity = len(data.train), identity_of(data.train, data.valid)

    def loss(self, items: Ints, random: np.random.Generator) -> Tensor:
        pairs = [self._data.train[item] for item in items]
        swapped = random.random(len(pairs)) < 0.5
        odds = self._network.outputs([(p.b, p.a) if s else (p.a, p.b) for p, s in zip(pairs, swapped, strict=True)])
        return functional.binary_cross_entropy_with_logits(odds, odds.new_tensor([[pair.duplicate] for pair in pairs]))

    @torch.no_grad()
    def validate(self) -> float:
        pairs = self._data.valid[:_MOST_VALID]
        odds = self._network.eval().outputs([(pair.a, pair.b) for pair in pairs])[:, 0].cpu()
        return float(((odds > 0) == torch.tensor([pair.duplicate for pair in pairs])).float().mean())

    def export(self, folder: Path) -> Manifest:
        return self._network.export(folder)


class ThreadLabels:
    """An item is a whole thread. A rare label's comments weigh more, as macro-F1 has them."""

    def __init__(self, network: Arc2, recipe: Recipe, data: Threads, progress: Progress) -> None:
        self._network, self._data = network, data
        self.size, self.identity = len(data.train), identity_of(data.train, data.valid)
        labels = _labels(data.train)
        counts = labels[labels >= 0].bincount(minlength=len(LABELS)).clamp(min=1)
        self._weights = (counts**-recipe.balance).float().to(network.device)

    def loss(self, items: Ints, random: np.random.Generator) -> Tensor:
        threads = [self._data.train[item] for item in items]
        scores = self._scores(threads)
        return functional.cross_entropy(scores, _labels(threads).to(scores.device), self._weights)

    @torch.no_grad()
    def validate(self) -> float:
        self._network.eval()
        threads = self._data.valid
        said = torch.cat([self._scores(threads[start : start + 32]) for start in range(0, len(threads), 32)])
        return macro_f1(said.argmax(dim=1).cpu().numpy(), _labels(threads).numpy(), len(LABELS))

    def export(self, folder: Path) -> Manifest:
        return self._network.export(folder)

    def _scores(self, threads: Sequence[Thread]) -> Tensor:
        sizes = [len(thread.comments) for thread in threads]
        vectors = self._network.outputs([(t.question, comment.text) for t in threads for comment in t.comments])
        scores = self._network.along(nn.utils.rnn.pad_sequence(list(torch.split(vectors, sizes)), batch_first=True))
        return scores[torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]]


def _labels(threads: Sequence[Thread]) -> Tensor:
    return torch.tensor([LABELS.index(c.label) if c.label else _UNLABELLED for t in threads for c in t.comments])
