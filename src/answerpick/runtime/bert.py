"""Builds an int8 ONNX graph from BERT weights, with no torch.

The graph reads one unpadded text, so it needs no mask and a result cannot depend on a batch.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_CONTRIB = "com.microsoft"
# Seven bits: with eight, the sums of products saturate on x86 processors without VNNI.
_WEIGHT_RANGE = 63

Weights = Mapping[str, NDArray[Any]]


def supports(config: Mapping[str, Any]) -> bool:
    """Whether `build` reproduces the network that a transformers `config.json` describes."""
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def is_classifier(config: Mapping[str, Any]) -> bool:
    return any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ())


def build(config: Mapping[str, Any], weights: Weights) -> onnx.ModelProto:
    """A graph from `input_ids` and `token_type_ids` (1, length) to token states (1, length, width).

    A classifier's graph goes on to its scores (1, labels).
    """
    graph = _Bert(config, {name.removeprefix("bert."): array for name, array in weights.items()})
    states = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{layer}")
    return graph.model(graph.classifier(states) if is_classifier(config) else states)


class _Bert:
    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        # Half precision halves the largest table; it is memory-mapped, so only rows in use are read.
        table = self._constant(self._weight("embeddings.word_embeddings.weight").astype(np.float16))
        words = self._op("Cast", self._op("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        types = self._op(
            "Gather", self._constant(self._weight("embeddings.token_type_embeddings.weight")), "token_type_ids"
        )
        positions = self._op(
            "Slice",
            self._constant(self._weight("embeddings.position_embeddings.weight")),
            self._constant(np.zeros(1, np.int64)),
            self._op("Shape", "input_ids", start=1),
        )
        return self._add_and_norm(self._op("Add", words, types), positions, "embeddings.LayerNorm")

    def layer(self, states: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        quantised, scale, zero = self._outputs("DynamicQuantizeLinear", [states], 3)
        matrix, scales = self._quantised(np.concatenate([self._weight(f"{part}.weight") for part in parts]))
        bias = self._constant(np.concatenate([self._weight(f"{part}.bias") for part in parts]))
        attended = self._op(
            "QAttention",
            *(quantised, matrix, bias, scale, scales, "", zero),
            domain=_CONTRIB,
            num_heads=self._config["num_attention_heads"],
        )
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_norm(attended, states, f"{name}.attention.output.LayerNorm")
        wide = self._op("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_CONTRIB)
        return self._add_and_norm(self._dense(wide, f"{name}.output.dense"), states, f"{name}.output.LayerNorm")

    def classifier(self, states: str) -> str:
        first = self._op("Gather", states, self._constant(np.zeros(1, np.int64)), axis=1)
        scores = self._dense(self._op("Tanh", self._dense(first, "pooler.dense")), "classifier")
        return self._op("Flatten", scores)

    def model(self, output: str) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "length"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)],
            ir_version=9,
        )

    def _dense(self, states: str, name: str) -> str:
        matrix, scales = self._quantised(self._weight(f"{name}.weight"))
        bias = self._constant(self._weight(f"{name}.bias"))
        return self._op("DynamicQuantizeMatMul", states, matrix, scales, "", bias, domain=_CONTRIB)

    def _add_and_norm(self, states: str, residual: str, name: str) -> str:
        # Not the fused SkipLayerNormalization: its CPU kernel makes the whole network 40% slower.
        return self._op(
            "LayerNormalization",
            self._op("Add", states, residual),
            self._constant(self._weight(f"{name}.weight")),
            self._constant(self._weight(f"{name}.bias")),
            epsilon=self._config.get("layer_norm_eps", 1e-12),
        )

    def _quantised(self, matrix: NDArray[np.float32]) -> tuple[str, str]:
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _WEIGHT_RANGE  # one for each output
        return self._constant(np.round(matrix / scales[:, None]).astype(np.int8).T), self._constant(scales)

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32, copy=False)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self._outputs(kind, list(inputs), 1, **attributes)[0]

    def _outputs(self, kind: str, inputs: list[str], count: int, **attributes: Any) -> list[str]:
        outputs = [f"value{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs
