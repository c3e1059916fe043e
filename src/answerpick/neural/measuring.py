"""Measures an exported encoder, so that its manifest can say what its cosines mean."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from answerpick.matching.classes import Classifier, Items
from answerpick.matching.fitting import Capacity, fit_order
from answerpick.neural.data import Corpus
from answerpick.runtime.encoder import FolderEncoder
from answerpick.runtime.manifest import Manifest

_SAMPLE = 300
_RIVALS = 9


def measured(folder: Path, manifest: Manifest, corpus: Corpus) -> Manifest:
    encoder, valid = FolderEncoder(folder, manifest), corpus.valid[:: len(corpus.valid) // _SAMPLE + 1]
    questions = encoder.questions([each.question for each in valid])
    others = questions @ encoder.passages(corpus.answers[:: len(corpus.answers) // _SAMPLE + 1]).T
    manifest = replace(manifest, unrelated=round(min(float(others.mean()), 0.98), 3))
    if not corpus.conversations:
        return manifest
    random = np.random.default_rng(0)
    own = (questions * encoder.passages([corpus.answers[each.right[0]] for each in valid])).sum(axis=1)
    cosines = np.concatenate([own, random.choice(others.ravel(), _RIVALS * len(own))])
    centre, spread = float(cosines.mean()), float(cosines.std()) + 1e-6
    labels = (np.arange(len(cosines)) >= len(own)).astype(np.intp)
    start = Classifier.weighing([{"cosine": 1.0, "bias": -2.0}], ["cosine"])
    lists = start.lists(Items((cosines[:, None] - centre) / spread, labels, np.ones(len(labels), np.float32)))
    slope, offset = fit_order(lists, start.scorer, Capacity([0, 1]), random).linear.tolist()
    slope = max(slope, 0.1) / spread
    return replace(manifest, slope=round(slope, 3), offset=round(offset - slope * centre, 3))
