"""A hub encoder, fine-tuned: whole, on the question side only, or as a classifier of pairs."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor

from answerpick.errors import ModelError
from answerpick.neural import export
from answerpick.neural.dual import DualEncoder
from answerpick.neural.paired import PairNetwork
from answerpick.neural.presets import Recipe
from answerpick.neural.vocabulary import base_encoder, cut
from answerpick.runtime import convert, models
from answerpick.runtime.manifest import GRAPH, PASSAGE_GRAPH, TOKENIZER, Manifest

_TOKENS_AT_ONCE = 1_024


class _Source:
    """The untuned encoder."""

    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        self.name = base_encoder(recipe, texts)
        self.folder = models.source_folder(self.name)
        if not convert.has_bert_weights(self.folder):
            raise ModelError(f"{self.name} cannot be fine-tuned: that needs BERT weights in {convert.WEIGHTS}.")
        self.manifest = Manifest.read(models.model_folder(self.name), "Encoder")
        self.tokenizer = Tokenizer.from_file(str(self.folder / TOKENIZER))
        self.tokenizer.no_padding()
        cut(self.tokenizer, replace(recipe, max_tokens=min(recipe.max_tokens, self.manifest.max_tokens)))

    def load(self, kind: Any, **settings: Any) -> Any:
        from transformers.utils import logging

        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        model = kind.from_pretrained(self.folder, dtype=torch.float32, **settings)
        # The table is most of the weights, and few of its rows would be seen often enough to improve.
        model.get_input_embeddings().requires_grad_(False)
        return model


class Transformer(DualEncoder):
    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        from transformers import AutoModel

        source = _Source(recipe, texts)
        super().__init__(source.tokenizer)
        self.source, self.manifest, self.two_sided = source, source.manifest, recipe.questions_only
        self.model = source.load(AutoModel)
        self.model.pooler = None

    def forward(self, ids: Tensor, mask: Tensor, passage: bool) -> Tensor:
        states: Tensor = self.model(ids, attention_mask=mask).last_hidden_state.float()  # (batch, length, width)
        if self.manifest.pooling == "cls":
            return states[:, 0]
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def outputs(self, texts: Sequence[Tensor], passage: bool) -> list[Tensor]:
        return [self.grouped(texts, passage, _TOKENS_AT_ONCE)]

    def tokenize(self, texts: Sequence[str], passage: bool) -> Sequence[Tensor]:
        prefix = self.manifest.passage_prefix if passage else self.manifest.question_prefix
        return super().tokenize([prefix + (t.lower() if self.manifest.lower_case else t) for t in texts], passage)

    def export(self, folder: Path) -> Manifest:
        """The question side alone keeps the original for passages."""
        _build_graph(self.model, folder)
        if self.two_sided:
            convert.build_graph(self.source.folder / convert.WEIGHTS, folder / PASSAGE_GRAPH)
        convert.copy_tokenizer(self.source.folder, folder)
        return replace(self.manifest, two_sided=self.two_sided)


class PairTransformer(PairNetwork):
    tokens_at_once = _TOKENS_AT_ONCE

    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        from transformers import AutoModelForSequenceClassification

        source = _Source(recipe, texts)
        super().__init__(source.tokenizer)
        self.model = source.load(AutoModelForSequenceClassification, num_labels=1)

    def forward(self, ids: Tensor, second: Tensor, mask: Tensor) -> Tensor:
        odds: Tensor = self.model(ids, attention_mask=mask, token_type_ids=second).logits
        return odds

    def export(self, folder: Path) -> Manifest:
        _build_graph(self.model, folder)
        return Manifest("PairScorer", "", export.save_tokenizer(self, folder), optimised=True)


def _build_graph(model: Any, folder: Path) -> None:
    """The same int8 graph as an untuned model gets."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        config = model.config.to_dict() | {"architectures": [type(model).__name__]}
        Path(scratch, "config.json").write_text(json.dumps(config), encoding="utf-8")
        save_file({name: value.cpu() for name, value in model.state_dict().items()}, Path(scratch, convert.WEIGHTS))
        convert.build_graph(Path(scratch, convert.WEIGHTS), folder / GRAPH)
