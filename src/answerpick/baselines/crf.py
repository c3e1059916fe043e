"""A linear-chain CRF along a thread's comments, over lexical and thread features, and word vectors if given."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pycrfsuite
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from answerpick.candidates import Floats
from answerpick.matching import comments
from answerpick.matching.wording import MOST_CHARACTERS, Wording
from answerpick.posts import LABELS, Thread
from answerpick.runtime.manifest import TOKENIZER, Manifest, damaged

CONTRACT = "ThreadCrf"
_MODEL, _TABLE = "model.crfsuite", "vectors.safetensors"


@dataclass(frozen=True, slots=True)
class WordTable:
    tokenizer: Tokenizer
    table: Floats

    def vector(self, text: str) -> Floats:
        total = self.table[self.tokenizer.encode(text[:MOST_CHARACTERS]).ids].sum(axis=0)
        result: Floats = total / max(float(np.linalg.norm(total)), 1e-9)
        return result


def train(
    threads: Sequence[Thread], vectors: WordTable | None, folder: Path, penalty: float, steps: int
) -> tuple[int, float]:
    """Write a model folder. Returns the steps taken, and the last loss."""
    trainer = pycrfsuite.Trainer(params={"c2": penalty, "max_iterations": steps, "feature.minfreq": 0}, verbose=False)
    for thread in threads:
        known = [(item, c.label) for item, c in zip(_items(thread, vectors), thread.comments, strict=True) if c.label]
        trainer.append(*map(list, zip(*known, strict=True)))
    folder.mkdir(parents=True, exist_ok=True)
    trainer.train(str(folder / _MODEL))
    if vectors:
        vectors.tokenizer.save(str(folder / TOKENIZER))
        save_file({"table": vectors.table}, folder / _TABLE)
    Manifest(CONTRACT, _fingerprint((folder / _MODEL).read_bytes()), 0).write(folder)
    last = trainer.logparser.last_iteration or {"num": 0, "loss": 0.0}
    return last["num"], last["loss"]


class Crf:
    def __init__(self, folder: Path) -> None:
        self._tagger, self._lock, self._vectors = pycrfsuite.Tagger(), threading.Lock(), None
        fingerprint = Manifest.read(folder, CONTRACT).fingerprint
        try:
            self._body = (folder / _MODEL).read_bytes()  # The tagger reads these bytes in place, and checks nothing.
            if _fingerprint(self._body) != fingerprint:
                raise ValueError(f"{_MODEL} has changed")
            self._tagger.open_inmemory(self._body)
            if (folder / _TABLE).exists():
                self._vectors = WordTable(
                    Tokenizer.from_file(str(folder / TOKENIZER)), load_file(folder / _TABLE)["table"]
                )
        except Exception as error:  # tokenizers raises a bare Exception.
            raise damaged(folder, error) from error

    def probabilities(self, thread: Thread) -> Floats:
        """(comments, labels): the marginals."""
        items, result = _items(thread, self._vectors), np.zeros((len(thread.comments), len(LABELS)), np.float32)
        with self._lock:
            self._tagger.set(items)
            for label in self._tagger.labels():
                result[:, LABELS.index(label)] = [self._tagger.marginal(label, place) for place in range(len(items))]
        return result


def _items(thread: Thread, vectors: WordTable | None) -> list[dict[str, float]]:
    wordings = [Wording.of(comment.text, None) for comment in thread.comments]
    values = comments.marks(thread, Wording.of(thread.question, None), wordings)
    items = [
        {"bias": 1.0, **dict(zip(comments.NAMES, row, strict=True)), **{f"word {term}": 0.5 for term in words.sequence}}
        for row, words in zip(values.tolist(), wordings, strict=True)
    ]
    if vectors:
        question = vectors.vector(thread.question)
        for item, comment in zip(items, thread.comments, strict=True):
            vector = vectors.vector(comment.text)
            item |= {f"vector {n}": 3 * value for n, value in enumerate([*vector.tolist(), float(vector @ question)])}
    return items


def _fingerprint(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()[:24]
