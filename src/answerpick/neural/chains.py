"""The CRF presets, which train by L-BFGS with no torch."""

import time
from pathlib import Path

import numpy as np

from answerpick.baselines import crf
from answerpick.evaluation.classes import macro_f1
from answerpick.neural.data import Threads
from answerpick.neural.history import Check, History
from answerpick.neural.presets import Recipe
from answerpick.neural.vocabulary import first_embeddings, make_tokenizer
from answerpick.posts import LABELS


def fit_crf(recipe: Recipe, data: Threads, folder: Path) -> History:
    started, vectors = time.monotonic(), None
    if recipe.word_vectors:
        tokenizer = make_tokenizer(recipe, texts := data.texts())
        vectors = crf.WordTable(tokenizer, first_embeddings(recipe, tokenizer, texts))
    steps, loss = crf.train(data.train, vectors, folder, recipe.decay, recipe.epochs)
    model, comments = crf.Crf(folder), [comment for thread in data.valid for comment in thread.comments]
    said = np.concatenate([model.probabilities(thread) for thread in data.valid]).argmax(axis=1)
    labels = np.array([LABELS.index(comment.label) if comment.label else -1 for comment in comments])
    score = macro_f1(said, labels, len(LABELS))
    return History([Check(steps, time.monotonic() - started, loss, score)], finished=True)
