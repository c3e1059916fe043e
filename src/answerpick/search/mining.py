"""Labelled pairs as places among their texts, and negatives mined for a list of known duplicates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Flags, Ints
from answerpick.errors import InputError
from answerpick.posts import Pair
from answerpick.progress import Progress, silent
from answerpick.runtime.encoder import Encoder
from answerpick.search.neighbours import nearest
from answerpick.search.texts import encoded
from answerpick.text import terms

# The ranks among a question's nearest strangers that its negative is drawn from. The very nearest are often unmarked
# duplicates. An easy one is any stranger.
_RANKS = {"easy": None, "medium": (30, 80), "hard": (3, 15)}
DIFFICULTIES = tuple(_RANKS)
_DEPTH = 120


@dataclass(frozen=True, slots=True)
class Numbered:
    texts: list[str]
    first: Ints
    second: Ints

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> "Numbered":
        place_of: dict[str, int] = {}
        places = [place_of.setdefault(text, len(place_of)) for pair in pairs for text in (pair.a, pair.b)]
        return cls(list(place_of), np.array(places[::2], np.intp), np.array(places[1::2], np.intp))


def labels_of(pairs: Sequence[Pair], advice: str) -> Flags:
    """Every pair needs a label, and both kinds must be there. `advice` says what to do with duplicates alone."""
    if unlabelled := [number for number, pair in enumerate(pairs, 1) if pair.duplicate is None]:
        raise InputError(f'Pair {unlabelled[0]:,} has no label. Give every pair a "duplicate" of yes or no.')
    labels = np.array([pair.duplicate for pair in pairs], np.bool_)
    if not labels.any():
        raise InputError("No pair is labelled a duplicate. Give pairs of both kinds.")
    if labels.all():
        raise InputError(f"Every pair is labelled a duplicate. {advice}")
    return labels


def with_negatives(
    pairs: Sequence[Pair], difficulty: str, encoder: Encoder, seed: int = 0, progress: Progress = silent
) -> list[Pair]:
    """The pairs, where one with no label is a duplicate, and for each duplicate a pair that no chain of them links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if difficulty not in _RANKS:
        raise InputError(f"The difficulty cannot be {difficulty!r}. Choose from: {', '.join(_RANKS)}.")
    known = [Pair(pair.a, pair.b, True) for pair in pairs if pair.duplicate is not False]
    if not known:
        return list(pairs)
    numbered, random = Numbered.of(known), np.random.default_rng(seed)
    texts, count = numbered.texts, len(numbered.texts)
    _, first_alike, alike = np.unique(np.array([terms.wording_of(text) for text in texts], np.uint64), True, True)
    links = np.r_[numbered.first, np.arange(count)], np.r_[numbered.second, first_alike[alike]]
    group = connected_components(coo_array((np.ones(len(links[0])), links), (count, count)), directed=False)[1]
    asked = np.where(random.random(len(known)) < 0.5, numbered.first, numbered.second)
    chosen = random.integers(count, size=len(known))
    if (ranks := _RANKS[difficulty]) and count > 1:
        near = nearest(encoded(encoder.questions, texts, progress), _DEPTH, progress)[0]
        for place, text in enumerate(asked):
            strangers = near[text][group[near[text]] != group[text]]
            low, high = (round(rank * min(count / _DEPTH, 1)) for rank in ranks)
            if len(strangers):
                chosen[place] = strangers[min(random.integers(low, high + 1), len(strangers) - 1)]
    mined = [Pair(texts[a], texts[b], False) for a, b in zip(asked, chosen, strict=True) if group[a] != group[b]]
    return [*known, *(pair for pair in pairs if pair.duplicate is False), *mined]
