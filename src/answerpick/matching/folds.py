"""Folds for items that share texts, where a text seen in training would flatter a held-out score."""

import numpy as np

from answerpick.candidates import Flags, Ints
from answerpick.matching.learning import FOLDS, deal


def linked(count: int, first: Ints, second: Ints, most: float = np.inf, start: Ints | None = None) -> Ints:
    """A number for each of `count` things, shared by those that the links join.

    A link that would make a group larger than `most` is left out. `start` is an earlier result to go on from.
    """
    parent = list(range(count)) if start is None else start.tolist()
    size = np.bincount(parent, minlength=count).tolist()

    def root(thing: int) -> int:
        while parent[thing] != thing:
            parent[thing] = thing = parent[parent[thing]]
        return thing

    for one, other in zip(map(root, first.tolist()), map(root, second.tolist()), strict=True):
        if one != other and size[one] + size[other] <= most:
            parent[other], size[one] = one, size[one] + size[other]
    return np.array([root(thing) for thing in range(count)], np.intp)


def deal_pairs(first: Ints, second: Ints, same: Flags, random: np.random.Generator) -> Ints:
    """Each pair's fold, or -1 where its texts fall in two. Texts that mean the same stay together, then others."""
    count = int(max(first.max(), second.max())) + 1
    groups = linked(count, first[same], second[same], count / FOLDS / 2)
    groups = linked(count, first[~same], second[~same], count / FOLDS / 10, groups)
    folds = deal([0] * count, groups.tolist(), random)
    return np.where(folds[first] == folds[second], folds[first], -1)


def apart(training: Ints, first: Ints, second: Ints) -> Ints:
    """Those of the `training` pairs that share no text with any other pair."""
    others = np.setdiff1d(np.arange(len(first)), training)
    held = np.concatenate([first[others], second[others]])
    return training[~np.isin(first[training], held) & ~np.isin(second[training], held)]
