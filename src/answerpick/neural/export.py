"""Writes a trained network as a model folder, which the plain install runs."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

from answerpick.neural.base import Network
from answerpick.runtime.convert import quantise
from answerpick.runtime.manifest import FACTS, MANIFEST, TOKENIZER, Manifest
from answerpick.text import terms


def export(folder: Path, write: Callable[[Path], Manifest], trained_on: Iterable[str]) -> None:
    """The manifest is written whole and last, so a folder that has one is complete."""
    for file in (folder / MANIFEST, *folder.glob("*.onnx*")):
        file.unlink(missing_ok=True)
    manifest = write(folder)
    seen = np.fromiter((terms.wording_of(text) for text in trained_on), np.uint64)
    save_file({"trained_on": np.unique(seen)}, folder / FACTS)
    digest = hashlib.sha256()
    for file in sorted([*folder.glob("*.onnx*"), *folder.glob(TOKENIZER)]):
        digest.update(file.read_bytes())
    replace(manifest, fingerprint=digest.hexdigest()[:24]).write(folder)


def trace(network: Network, run: Callable[..., Tensor], inputs: Mapping[str, Tensor], target: Path) -> None:
    """Export what `run` does to `inputs` of shape (1, any length, ...), with its dense layers in int8."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Traced(network, run).eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: {1: "length"} for name in inputs},
            dynamo=False,
        )
    quantise(onnx.load_from_string(graph.getvalue()), target)


def save_tokenizer(network: Network, folder: Path) -> int:
    """Returns the most tokens that it gives."""
    network.tokenizer.save(str(folder / TOKENIZER))
    return int((network.tokenizer.truncation or {}).get("max_length", 512))


class _Traced(nn.Module):
    def __init__(self, network: Network, run: Callable[..., Tensor]) -> None:
        super().__init__()
        self.network, self.run = network, run

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.run(*inputs)
