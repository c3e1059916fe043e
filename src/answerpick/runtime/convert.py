"""Turns a sentence-transformers or transformers folder into a model folder."""

import hashlib
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import load_file

from answerpick.errors import ModelError
from answerpick.runtime import bert
from answerpick.runtime.encoder import FolderEncoder
from answerpick.runtime.manifest import GRAPH, PIECES, TOKENIZER, Manifest
from answerpick.runtime.tokens import HubTokens, SentencePieces

WEIGHTS = "model.safetensors"
OWN_GRAPH = "onnx/model.onnx"

_UNRELATED = (
    "How do I reset my password?",
    "When does the last train leave?",
    "Is the soup made with chicken stock?",
    "My invoice shows the wrong amount.",
    "Which planet has the most moons?",
    "Can I bring a dog to the hotel?",
    "The printer makes a grinding noise.",
    "What are the side effects of this medicine?",
)
_PROBE = "Café cover costs £750, doesn't it? 如何申请车险理赔？"


def has_bert_weights(source: Path) -> bool:
    return (source / WEIGHTS).exists() and bert.supports(_settings(source / "config.json"))


def convert(name: str, source: Path, target: Path, recipe: int) -> None:
    """Write the model called `name`, whose files are in `source`, to the empty folder `target`."""
    ours = has_bert_weights(source)
    weights = source / (WEIGHTS if ours else OWN_GRAPH)
    if not weights.exists() or not (source / TOKENIZER).exists():
        raise ModelError(
            f"{name} cannot be used: a model needs {TOKENIZER}, and either BERT weights in {WEIGHTS} or {OWN_GRAPH}. "
            "Export it to ONNX, or name another with --encoder."
        )
    try:
        manifest = replace(_describe(name, source), optimised=ours)
        if ours:
            build_graph(weights, target / GRAPH)
        else:
            quantise(onnx.load(weights), target / GRAPH)
        copy_tokenizer(source, target)
        manifest.write(target)
        unrelated = _unrelated(target) if manifest.contract == "Encoder" else 0.0
    except ModelError:
        raise
    except Exception as error:  # Three libraries read these files, each with errors of its own.
        raise ModelError(f"The files of {name} cannot be read ({error!r}). Fetch or save the model again.") from error
    digest = hashlib.sha256(repr((recipe, manifest)).encode())
    for file in [*sorted(weights.parent.glob(f"{weights.name}*")), source / TOKENIZER]:
        with file.open("rb") as handle:
            digest.update(hashlib.file_digest(handle, "sha256").digest())
    replace(manifest, fingerprint=digest.hexdigest()[:24], unrelated=round(unrelated, 2)).write(target)


def _unrelated(folder: Path) -> float:
    vectors = FolderEncoder(folder).questions(_UNRELATED)
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())


def _describe(name: str, source: Path) -> Manifest:
    pooling = "mean"
    for module in _settings(source / "modules.json"):
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            pooling = _pooling(name, _settings(source / module["path"] / "config.json"))
        elif kind not in ("Transformer", "Normalize"):
            raise ModelError(f"{name} has a {kind} module, which answerpick cannot run. Name another with --encoder.")
    config = _settings(source / "config.json")
    if bert.is_classifier(config) and len(config.get("id2label", "01")) != 1:
        raise ModelError(f"{name} sorts texts into classes. A reranker gives one score; name one of those.")
    sentence = _settings(source / "sentence_bert_config.json")
    limit = sentence.get("max_seq_length") or _settings(source / "tokenizer_config.json").get("model_max_length", 512)
    prompts = _settings(source / "config_sentence_transformers.json").get("prompts") or {}
    # The E5 family needs these prefixes, and says so only in its model cards.
    if not any(prompts.values()) and re.search(r"\be5-(small|base|large)", Path(name).name):
        prompts = {"query": "query: ", "passage": "passage: "}
    tokens = HubTokens(source / TOKENIZER, 512)
    return Manifest(
        contract="PairScorer" if bert.is_classifier(config) else "Encoder",
        fingerprint="",
        max_tokens=min(limit, config.get("max_position_embeddings", 512), 512),
        pooling=pooling,
        latin_only=tokens.unknown in tokens(_PROBE),
        lower_case=sentence.get("do_lower_case", False),
        question_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("document") or prompts.get("passage", ""),
    )


def _pooling(name: str, config: dict[str, Any]) -> str:
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on]
    mode = str(config.get("pooling_mode") or "+".join(flags)).removesuffix("_tokens").removesuffix("_token")
    if mode not in ("mean", "cls"):
        raise ModelError(f"{name} pools by {mode}; answerpick runs mean and cls. Name another with --encoder.")
    return mode


def build_graph(weights: Path, target: Path) -> None:
    """The int8 graph of BERT weights that lie beside their `config.json`."""
    model = bert.build(_settings(weights.with_name("config.json")), load_file(weights))
    onnx.save_model(model, target, save_as_external_data=True, location=f"{target.name}.data")


def quantise(model: onnx.ModelProto, target: Path) -> None:
    """Save any graph with its matrix products in int8."""
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.quantization.quant_utils import add_pre_process_metadata

    add_pre_process_metadata(model)  # Or it advises, on every call, a step that these graphs do not need.
    quantize_dynamic(model, target, ["MatMul"], per_channel=True, reduce_range=True, use_external_data_format=True)


def copy_tokenizer(source: Path, target: Path) -> None:
    same_ids = (source / PIECES).exists() and (
        SentencePieces(source / PIECES, 512)(_PROBE) == HubTokens(source / TOKENIZER, 512)(_PROBE)
    )
    file = PIECES if same_ids else TOKENIZER
    shutil.copyfile(source / file, target / file)


def _settings(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise ModelError(f"{file} is not valid JSON ({error}). Fetch or save the model again.") from error
