"""Fits the shipped weights of the other jobs' classifiers."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from answerpick.matching.classes import Classifier, Items
from answerpick.matching.fitting import Capacity, fit_order

Weights = list[dict[str, float]]


def fit(items: Items, names: Sequence[str], used: Sequence[Sequence[str]], caution: float = 3) -> Weights:
    """For each class but the last, weights on the features that `used` lists for it."""
    start = Classifier.weighing([{}] * len(used), names)
    columns = {
        (place, name): place * (len(names) + 1) + [*names, "bias"].index(name)
        for place, own in enumerate(used)
        for name in (*own, "bias")
    }
    capacity = Capacity(list(columns.values()), caution=caution)
    linear = fit_order(start.lists(items), start.scorer, capacity, np.random.default_rng(0)).linear
    return [
        {name: round(float(linear[columns[place, name]]), 2) for name in (*own, "bias")}
        for place, own in enumerate(used)
    ]


def joined(parts: Sequence[Items]) -> Items:
    return Items(*(np.concatenate([getattr(part, name) for part in parts]) for name in Items.__slots__))


def write(file: Path, weights: Weights) -> None:
    file.write_text(json.dumps(weights, indent=2) + "\n")
