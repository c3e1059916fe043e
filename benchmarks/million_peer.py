"""The peer at a million entries: answerpick's encoder, faiss HNSW and bm25s, with indexes that are built once."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import bm25s
import faiss
import numpy as np
import Stemmer
from bm25s.numba.selection import topk

from answerpick.runtime import models
from benchmarks import million

# As in peers.Hybrid.
_LINKS, _DEPTH, _BM25_WEIGHT = 32, 30, 0.02
_STEMMER = Stemmer.Stemmer("english")
_WORD, _STOP_WORDS = re.compile(r"\w\w+").findall, frozenset(bm25s.stopwords.STOPWORDS_EN)


class Peer:
    """The best of each index, ordered by cosine plus a fixed share of BM25."""

    def __init__(self, data: Path) -> None:
        self._encoder = models.load_encoder(models.ENGLISH)
        self._graph = faiss.read_index(str(graph_file(data)))
        flat = faiss.downcast_index(self._graph.storage)
        self._vectors = faiss.rev_swig_ptr(flat.get_xb(), flat.ntotal * flat.d).reshape(-1, flat.d)
        self._plain, self._compiled = (bm25s.BM25.load(_words_folder(data)) for _ in range(2))
        self._compiled.activate_numba_scorer()

    def ask(self, question: str, *, breadth: int, compiled: bool) -> int:
        """`breadth` is HNSW's efSearch. bm25s is `compiled` by numba, or runs as it comes."""
        [vector] = self._encoder.questions([question])
        words = (self._compiled if compiled else self._plain).get_scores(_tokens(question))
        best = topk(words, _DEPTH, sorted=False)[1] if compiled else np.argpartition(-words, _DEPTH)[:_DEPTH]
        near = self._graph.search(vector[None], _DEPTH, params=faiss.SearchParametersHNSW(efSearch=breadth))[1][0]
        rows = np.union1d(near[near >= 0], best)
        return int(rows[(self._vectors[rows] @ vector + _BM25_WEIGHT * words[rows]).argmax()])

    def exactly(self, questions: Sequence[str]) -> list[int]:
        """The best rows by the same score, with every row scored."""
        best = []
        for start in range(0, len(questions), 200):
            some = questions[start : start + 200]
            for question, cosines in zip(some, self._encoder.questions(some) @ self._vectors.T, strict=True):
                best.append(int((cosines + _BM25_WEIGHT * self._compiled.get_scores(_tokens(question))).argmax()))
        return best


def graph_file(data: Path) -> Path:
    file, draft = million.FOLDER / "hnsw.faiss", million.FOLDER / "next.faiss"
    if not file.exists():
        graph = None
        for block in million.vectors(data):
            graph = graph or faiss.IndexHNSWFlat(block.shape[1], _LINKS, faiss.METRIC_INNER_PRODUCT)
            graph.add(block)
        faiss.write_index(graph, str(draft))
        draft.rename(file)
    return file


def _words_folder(data: Path) -> Path:
    folder, draft = million.FOLDER / "bm25s", million.FOLDER / "next-bm25s"
    if not folder.exists():
        shutil.rmtree(draft, ignore_errors=True)
        words = bm25s.BM25()
        words.index(bm25s.tokenize(million.texts(data), stemmer=_STEMMER, show_progress=False), show_progress=False)
        words.save(draft)
        draft.rename(folder)
    return folder


def _tokens(question: str) -> list[str]:
    return _STEMMER.stemWords([w for w in _WORD(question.lower()) if w not in _STOP_WORDS]) or ["<none>"]
