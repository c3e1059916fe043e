"""Vectors as bytes and as signs. Sums of integers are exact, so a score cannot depend on the index's layout."""

import numkong
import numpy as np
from numpy.typing import NDArray

from answerpick.candidates import Floats

Bytes = NDArray[np.int8]
Signs = NDArray[np.uint64]


def quantise(vectors: Floats) -> Bytes:
    """Each vector's direction in int8, along the last axis."""
    peak = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    result: Bytes = np.rint(vectors * (127 / peak)).astype(np.int8)
    return result


def scales(vectors: Bytes) -> Floats:
    """What makes each quantised vector a unit vector."""
    squares = np.einsum("...i,...i->...", vectors, vectors, dtype=np.int32)
    result: Floats = np.maximum(squares, 1).astype(np.float32) ** -0.5
    return result


def dots(vectors: Bytes, query: Bytes) -> Floats:
    return np.asarray(numkong.cdist(query[None], vectors, metric="dot", out_dtype="float32"))[0]  # type: ignore[no-any-return]


def signs(vectors: Bytes) -> Signs:
    """(words, rows): one bit a dimension, laid out so that a scan reads memory in order."""
    packed = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-vectors.shape[1] // 8)] = np.packbits(vectors > 0, axis=1)
    return np.ascontiguousarray(packed.view(np.uint64).T)


def differing_signs(rows: Signs, query: Signs) -> NDArray[np.uint16]:
    """The Hamming distance of every row, which grows with the angle to the query."""
    total = np.zeros(rows.shape[1], np.uint16)
    for word, bits in zip(rows, query[:, 0], strict=True):
        total += np.bitwise_count(word ^ bits)
    return total
