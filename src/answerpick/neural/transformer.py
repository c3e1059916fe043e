"""A hub encoder, fine-tuned whole or on the question side only."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor

from answerpick.errors import ModelError
from answerpick.neural.dual import DualEncoder, by_length, fastest_type, pad
from answerpick.neural.presets import Recipe
from answerpick.neural.vocabulary import base_encoder
from answerpick.runtime import convert, models
from answerpick.runtime.manifest import GRAPH, PASSAGE_GRAPH, TOKENIZER, Manifest

_TOKENS_AT_ONCE = 1_024


class Transformer(DualEncoder):
    def __init__(self, recipe: Recipe, texts: Sequence[str]) -> None:
        from transformers import AutoModel

        self.name = base_encoder(recipe, texts)
        self.source = models.source_folder(self.name)
        if not convert.has_bert_weights(self.source):
            raise ModelError(f"{self.name} cannot be fine-tuned: that needs BERT weights in {convert.WEIGHTS}.")
        super().__init__(Tokenizer.from_file(str(self.source / TOKENIZER)))
        self.manifest = Manifest.read(models.model_folder(self.name), "Encoder")
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(min(recipe.max_tokens, self.manifest.max_tokens))
        self.model = AutoModel.from_pretrained(self.source, dtype=torch.float32)
        self.model.pooler = None
        # The table is most of the weights, and few of its rows would be seen often enough to improve.
        self.model.embeddings.word_embeddings.requires_grad_(False)
        self.two_sided = recipe.questions_only

    def forward(self, ids: Tensor, mask: Tensor, passage: bool) -> Tensor:
        states: Tensor = self.model(ids, attention_mask=mask).last_hidden_state.float()  # (batch, length, width)
        if self.manifest.pooling == "cls":
            return states[:, 0]
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def outputs(self, texts: Sequence[Tensor], passage: bool) -> list[Tensor]:
        groups = by_length([len(text) for text in texts], _TOKENS_AT_ONCE)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=fastest_type(self.device) == torch.bfloat16):
            vectors = [self(*pad([texts[place] for place in group], self.device), passage) for group in groups]
        return [torch.cat(vectors)[torch.tensor([place for group in groups for place in group]).argsort()]]

    def tokenize(self, texts: Sequence[str], passage: bool) -> list[Tensor]:
        prefix = self.manifest.passage_prefix if passage else self.manifest.question_prefix
        return super().tokenize(
            [prefix + (text.lower() if self.manifest.lower_case else text) for text in texts], passage
        )

    def export(self, folder: Path) -> Manifest:
        """The same int8 graph as an untuned encoder gets. The question side alone keeps the original for passages."""
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            shutil.copyfile(self.source / "config.json", Path(scratch, "config.json"))
            save_file(
                {name: value.cpu() for name, value in self.model.state_dict().items()}, Path(scratch, convert.WEIGHTS)
            )
            convert.build_graph(Path(scratch, convert.WEIGHTS), folder / GRAPH)
        if self.two_sided:
            convert.build_graph(self.source / convert.WEIGHTS, folder / PASSAGE_GRAPH)
        convert.copy_tokenizer(self.source, folder)
        return replace(self.manifest, two_sided=self.two_sided)
