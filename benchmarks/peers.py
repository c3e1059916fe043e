"""What a user would pick instead: the same encoder, with bm25s and faiss where there is no search built in."""

import re
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import bm25s
import faiss
import numpy as np
import Stemmer

from answerpick.runtime import models
from answerpick.runtime.network import CORES
from answerpick.text.terms import HAS_HAN
from benchmarks.harness import WORK

Encode = Callable[[Sequence[str]], np.ndarray]
DEFAULT = "sentence-transformers"
_INT8_FILE = "onnx/model_qint8_avx512_vnni.onnx"
_DEPTH = 30
_BM25_WEIGHT = 0.02
# The fastest of 1, 4, 8 and 32.
_ONNX_BATCH = 8


def sentence_transformers(model: str) -> Encode:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(model, device="cpu")
    return lambda texts: network.encode(list(texts), normalize_embeddings=True, show_progress_bar=False)


def sentence_transformers_int8(model: str) -> Encode:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(str(_exported(model)), backend="onnx", model_kwargs={"file_name": _INT8_FILE})
    return lambda texts: network.encode(
        list(texts), batch_size=_ONNX_BATCH, normalize_embeddings=True, show_progress_bar=False
    )


def fastembed_int8(model: str) -> Encode:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"int8/{Path(model).name}"
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=model), 384, model_file=_INT8_FILE)
    network = TextEmbedding(name, specific_model_path=str(_exported(model)), threads=CORES)
    # Left alone it reads 128 tokens of the English model's 256, and so less text than the others.
    network.model.tokenizer.enable_truncation(models.load_encoder(model).max_tokens)
    return lambda texts: np.array(list(network.embed(list(texts), batch_size=_ONNX_BATCH)), np.float32)


class Words:
    """bm25s with stemming, or with characters and their pairs in Chinese."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._stemmer = Stemmer.Stemmer("english")
        self._stop_words = frozenset(bm25s.stopwords.STOPWORDS_EN)
        self._bm25 = bm25s.BM25()
        self._bm25.index([self._tokens(text) for text in texts], show_progress=False)

    def scores(self, question: str) -> np.ndarray:
        return self._bm25.get_scores(self._tokens(question) or ["<none>"])

    def _tokens(self, text: str) -> list[str]:
        if HAS_HAN(text):
            characters = re.findall(r"[a-z0-9]+|\w", text.lower())
            return characters + [first + second for first, second in pairwise(characters)]
        return self._stemmer.stemWords([w for w in re.findall(r"\w\w+", text.lower()) if w not in self._stop_words])


class Hybrid:
    """The best of faiss's HNSW and of bm25s, ordered by cosine plus a fixed share of BM25."""

    def __init__(self, encode: Encode) -> None:
        self._encode = encode

    def index(self, texts: Sequence[str], vectors: np.ndarray | None = None) -> None:
        self._vectors = self._encode(texts) if vectors is None else vectors
        self._words = Words(texts)
        self._graph = faiss.IndexHNSWFlat(self._vectors.shape[1], 32, faiss.METRIC_INNER_PRODUCT)
        self._graph.add(self._vectors)
        self._graph.hnsw.efSearch = 64

    def search_many(self, questions: Sequence[str]) -> list[list[int]]:
        return [self._search(*pair) for pair in zip(questions, self._encode(questions)[:, None], strict=True)]

    def _search(self, question: str, vector: np.ndarray) -> list[int]:
        words = self._words.scores(question)
        near = self._graph.search(vector, _DEPTH)[1][0]
        rows = np.union1d(near[near >= 0], np.argpartition(-words, _DEPTH)[:_DEPTH])
        return rows[np.argsort(-(self._vectors[rows] @ vector[0] + _BM25_WEIGHT * words[rows]))[:3]].tolist()


class Txtai:
    """txtai's own hybrid index, with its defaults."""

    def __init__(self, model: str) -> None:
        from txtai import Embeddings

        self._embeddings = Embeddings(path=model, hybrid=True, gpu=False)

    def index(self, texts: Sequence[str], vectors: np.ndarray | None = None) -> None:
        if vectors is not None:
            given = dict(zip(texts, vectors, strict=True))
            self._embeddings.model.encode = lambda batch, *_: np.array([given[text] for text in batch])
        self._embeddings.index(list(texts))
        vars(self._embeddings.model).pop("encode", None)

    def search_many(self, questions: Sequence[str]) -> list[list[int]]:
        return [[row for row, _ in found] for found in self._embeddings.batchsearch(list(questions), 3)]


@cache
def stacks(model: str) -> dict[str, Hybrid | Txtai]:
    return {
        DEFAULT: Hybrid(sentence_transformers(model)),
        "sentence-transformers, int8 ONNX": Hybrid(sentence_transformers_int8(model)),
        "fastembed, int8": Hybrid(fastembed_int8(model)),
        "txtai": Txtai(model),
    }


def shared_vectors(name: str, model: str, texts: Sequence[str]) -> np.ndarray:
    """Vectors of whole texts, cut at the model's limit as the peers cut them.

    Encoding a large set with every peer takes over an hour, so there they all index these, and encode only questions.
    """
    file = WORK / f"{name}-vectors.npy"
    if not file.exists():
        np.save(file, models.load_encoder(model).passages(texts))
    return np.load(file)


def _exported(model: str) -> Path:
    """The model as sentence-transformers itself exports and quantises it."""
    from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

    folder = WORK / f"onnx-{Path(model).name}"
    if not (folder / _INT8_FILE).exists():
        shutil.rmtree(folder, ignore_errors=True)
        network = SentenceTransformer(model, backend="onnx", model_kwargs={"export": True})
        network.save_pretrained(str(folder))
        export_dynamic_quantized_onnx_model(network, "avx512_vnni", str(folder))
    return folder
