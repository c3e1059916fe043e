"""Writes a trained network as a model folder, which the plain install runs."""

import hashlib
import io
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

from answerpick.neural.data import Corpus
from answerpick.neural.dual import DualEncoder
from answerpick.neural.presets import Recipe
from answerpick.neural.similarities import BY_L1
from answerpick.runtime.convert import quantise
from answerpick.runtime.encoder import FolderEncoder
from answerpick.runtime.manifest import FACTS, GRAPH, MANIFEST, PASSAGE_GRAPH, TOKENIZER, Manifest
from answerpick.text import terms

_SAMPLE = 200


def export(network: DualEncoder, recipe: Recipe, corpus: Corpus, folder: Path) -> None:
    """The manifest is written whole and last, so a folder that has one is complete."""
    for file in (folder / MANIFEST, *folder.glob("*.onnx*")):
        file.unlink(missing_ok=True)
    manifest = network.export(folder)
    encoder = FolderEncoder(folder, manifest)
    questions = encoder.questions([each.question for each in corpus.train[:: len(corpus.train) // _SAMPLE + 1]])
    answers = encoder.passages(corpus.answers[:: len(corpus.answers) // _SAMPLE + 1])
    seen = [terms.wording(terms.normalise(each.question)) for each in corpus.train]
    save_file({"trained_on": np.unique(np.array(seen, np.uint64))}, folder / FACTS)
    digest = hashlib.sha256()
    for file in sorted([*folder.glob("*.onnx*"), *folder.glob(TOKENIZER)]):
        digest.update(file.read_bytes())
    replace(
        manifest,
        fingerprint=digest.hexdigest()[:24],
        unrelated=round(min(float((questions @ answers.T).mean()), 0.98), 3),
        by_l1=recipe.similarity in BY_L1,
    ).write(folder)


def trace(network: DualEncoder, folder: Path) -> Manifest:
    """Export any network through its `forward`, with its dense layers in int8."""
    for passage, name in [(False, GRAPH), (True, PASSAGE_GRAPH)][: 1 + network.two_sided]:
        graph = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _OneText(network, passage).eval(),
                (torch.zeros(1, 7, dtype=torch.int64),),
                graph,  # type: ignore[arg-type]
                input_names=["input_ids"],
                dynamic_axes={"input_ids": {1: "length"}},
                dynamo=False,
            )
        quantise(onnx.load_from_string(graph.getvalue()), folder / name)
    network.tokenizer.save(str(folder / TOKENIZER))
    limit = (network.tokenizer.truncation or {}).get("max_length", 512)
    return Manifest("Encoder", "", limit, pooling="cls", two_sided=network.two_sided)


class _OneText(nn.Module):
    def __init__(self, network: DualEncoder, passage: bool) -> None:
        super().__init__()
        self.network, self.passage = network, passage

    def forward(self, ids: Tensor) -> Tensor:
        vector: Tensor = self.network(ids, ids >= 0, self.passage)
        return vector[:, None]
