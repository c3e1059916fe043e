"""Answer selection as a task for the trainer: pairs, negatives, losses and validation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from answerpick.candidates import Flags, Ints
from answerpick.errors import InputError
from answerpick.neural.data import Corpus, identity_of
from answerpick.neural.dual import DualEncoder
from answerpick.neural.measuring import measured
from answerpick.neural.presets import Recipe
from answerpick.neural.similarities import BY_L1, similarity, slope
from answerpick.neural.vocabulary import base_encoder
from answerpick.progress import Progress
from answerpick.runtime.manifest import Manifest
from answerpick.runtime.models import load_encoder

_MOST_VALID, _FEWEST_IN_POOL = 1_000, 500
_REDRAWS = 50
# The very nearest answers are often right though unlabelled.
_MINED_FROM, _MINED_TO = 3, 40
_slope = cache(slope)


class Selection:
    """An item is a question with one of its right answers, or for the binary loss, any labelled answer."""

    def __init__(self, network: DualEncoder, recipe: Recipe, corpus: Corpus, progress: Progress) -> None:
        self._network, self._recipe, self._corpus = network, recipe, corpus
        self._pairs = np.array([(place, answer) for place, each in enumerate(corpus.train) for answer in each.right])
        self._codes = self._pairs[:, 0] * len(corpus.answers) + self._pairs[:, 1]  # ascending
        wrong = [(place, answer) for place, each in enumerate(corpus.train) for answer in each.wrong]
        self._items = np.vstack([self._pairs, wrong]) if wrong and recipe.loss == "binary" else self._pairs
        self.size, self.identity = len(self._items), identity_of(corpus.answers, corpus.train, corpus.valid)
        if recipe.loss == "binary":  # The scorer's bias, which no other loss could see.
            network.register_parameter("scorer_bias", torch.nn.Parameter(torch.zeros((), device=network.device)))
        self._questions = network.tokenize([each.question for each in corpus.train], False)
        self._answers = network.tokenize(corpus.answers, True)

        self._valid = corpus.valid[:_MOST_VALID]
        self._valid_questions = network.tokenize([each.question for each in self._valid], False)
        extra = np.random.default_rng(0).permutation(len(corpus.answers))[:_FEWEST_IN_POOL]
        self._pool = np.union1d([answer for each in self._valid for answer in each.right], extra)
        # Answers that no training question names are not mined, or the network would learn only to shun them.
        self._labelled = np.unique(self._pairs[:, 1])
        self._fixed: Tensor | None = None
        if recipe.mined or recipe.questions_only:
            self._mine(progress)

    def loss(self, items: Ints, random: np.random.Generator) -> Tensor:
        recipe = self._recipe
        questions, positives = self._items[items].T
        asked = self._network.outputs([self._thinned(self._questions[place], random) for place in questions], False)
        if recipe.loss == "binary":
            return self._binary(asked[-1], positives, items < len(self._pairs), random)
        if recipe.loss == "hinge" and recipe.negatives != "hardest":
            drawn = random.integers(len(self._answers), size=len(items))
            negatives = (
                drawn if recipe.negatives == "random" else self._violating(questions, positives, asked[-1], random)
            )
        elif self._fixed is not None:  # Fixed vectors cost nothing, so every answer serves.
            negatives = self._labelled
        elif recipe.mined:
            negatives = self._near[
                questions[:, None], random.integers(self._near.shape[1], size=(len(items), recipe.mined))
            ].ravel()
        else:
            negatives = positives[:0]
        answers, columns = np.unique(np.concatenate([positives, negatives]), return_inverse=True)
        own, rows = torch.from_numpy(columns).to(asked[0].device), torch.arange(len(items))
        right = self._right(questions, answers).to(own.device)

        losses = []
        for x, y in zip(asked, self._encode(answers, random), strict=True):
            scores = similarity(x, y, recipe)  # (questions, answers)
            positive = scores[rows, own[: len(items)]]
            # Another right answer to the same question is no negative.
            wrong = scores.masked_fill(right, -1e4)
            if recipe.loss == "softmax":
                logits = torch.column_stack([positive, wrong]) * (recipe.scale / _slope(recipe, x.shape[1]))
                losses.append(-functional.log_softmax(logits, dim=1)[:, 0].mean())
            else:
                negative = wrong.amax(dim=1) if recipe.negatives == "hardest" else wrong[rows, own[len(items) :]]
                losses.append((recipe.margin - positive + negative).relu().mean())
        return torch.stack(losses).sum()

    def validate(self) -> float:
        """P@1 in one pool: the validation questions' answers and 500 drawn at random. A tie is a miss."""
        pool = self._measure(self._pool)
        scores = similarity(self._network.vectors(self._valid_questions, False), pool, self._recipe).cpu()
        right = torch.from_numpy(np.array([np.isin(self._pool, each.right) for each in self._valid]))
        best_right, best_wrong = (scores.masked_fill(hidden, -torch.inf).amax(dim=1) for hidden in (~right, right))
        return float((best_right > best_wrong).float().mean())

    def export(self, folder: Path) -> Manifest:
        manifest = self._network.export(folder)
        if self._recipe.keep_end:  # It weighs the end of what it reads, so it must read no more than it did here.
            manifest = replace(manifest, keep_end=True, max_tokens=min(manifest.max_tokens, self._recipe.max_tokens))
        return measured(folder, replace(manifest, by_l1=self._recipe.similarity in BY_L1), self._corpus)

    def _binary(self, asked: Tensor, answers: Ints, fits: Flags, random: np.random.Generator) -> Tensor:
        """Cross-entropy on the labelled pairs. With none labelled wrong, each question also meets its neighbour's."""
        vectors, labels = self._encode(answers, random)[-1], torch.from_numpy(fits).to(asked)
        if self.size == len(self._pairs):
            shifted = torch.from_numpy(answers == np.roll(answers, 1)).to(asked)
            asked, vectors, labels = (
                asked.repeat(2, 1),
                torch.cat([vectors, vectors.roll(1, 0)]),
                torch.cat([labels, shifted]),
            )
        scores = similarity(asked[:, None], vectors[:, None], self._recipe).ravel() / _slope(
            self._recipe, asked.shape[1]
        )
        odds = self._recipe.scale * (scores + self._network.get_parameter("scorer_bias"))
        return functional.binary_cross_entropy_with_logits(odds, labels)

    def _encode(self, answers: Ints, random: np.random.Generator) -> Sequence[Tensor]:
        if self._fixed is not None:
            return [self._fixed[answers]]
        return self._network.outputs([self._thinned(self._answers[place], random) for place in answers], True)

    def _thinned(self, tokens: Tensor, random: np.random.Generator) -> Tensor:
        """The text with a run of its tokens cut out, so that the network cannot learn pairs by heart."""
        cut = min(int(random.binomial(len(tokens), self._recipe.token_dropout)), len(tokens) - 1)
        start = int(random.integers(len(tokens) - cut + 1))
        return torch.cat([tokens[:start], tokens[start + cut :]]) if cut else tokens

    def _measure(self, answers: Ints) -> Tensor:
        if self._fixed is not None:
            return self._fixed[answers]
        return self._network.vectors([self._answers[place] for place in answers], True)

    def _right(self, questions: Ints, answers: Ints) -> Tensor:
        codes = questions[:, None] * len(self._answers) + answers
        return torch.from_numpy(self._codes.take(self._codes.searchsorted(codes), mode="clip") == codes)

    @torch.no_grad()
    def _violating(self, questions: Ints, positives: Ints, asked: Tensor, random: np.random.Generator) -> Ints:
        """For each question, the first of up to 50 draws that violates the margin. The batch shares the draws."""
        draws = random.integers(len(self._answers), size=_REDRAWS)
        scores = similarity(asked, self._measure(np.concatenate([positives, draws])), self._recipe).cpu()
        self._network.train()
        violates = scores[:, len(positives) :] > scores.diagonal()[:, None] - self._recipe.margin
        result: Ints = draws[(violates & ~self._right(questions, draws)).int().argmax(dim=1).numpy()]
        return result

    def _mine(self, progress: Progress) -> None:
        """Encode with the untuned encoder, to fix the answers' vectors or to find each question's near misses."""
        corpus, recipe = self._corpus, self._recipe
        encoder = load_encoder(base_encoder(recipe, corpus.answers))
        if encoder is None:
            raise InputError("Mining negatives needs an encoder. Set encoder to a model, or mined to 0.")
        needed = np.arange(len(corpus.answers)) if recipe.loss == "hinge" else np.union1d(self._labelled, self._pool)
        parts = []
        for start in range(0, len(needed), 512):
            parts.append(encoder.passages([corpus.answers[place] for place in needed[start : start + 512]]))
            progress("Encoding", min(start + 512, len(needed)), len(needed))
        vectors = torch.zeros(len(corpus.answers), parts[0].shape[1])
        vectors[needed] = torch.from_numpy(np.concatenate(parts))
        if recipe.questions_only:
            self._fixed = vectors.to(self._network.device)
            return
        questions, labelled = (
            torch.from_numpy(encoder.questions([each.question for each in corpus.train])),
            vectors[self._labelled],
        )
        depth = min(_MINED_TO, len(labelled))
        nearest = torch.cat([(some @ labelled.T).topk(depth).indices for some in torch.split(questions, 1024)])
        self._near = self._labelled[nearest[:, min(_MINED_FROM, depth // 10) :].numpy()]
