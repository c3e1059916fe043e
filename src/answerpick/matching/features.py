"""Cheap features of each candidate. None depends on the order of the entries."""

from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Candidates, Flags, Floats, Ints, Query, runs

_OF_A_ROW = ("similarity", "words", "word_pairs", "coverage", "opening", "focus", "length", "negation", "present")
NAMES = (
    # The best value among the entry's phrasings, then among its answer's passages; 0 where it has none.
    *(f"phrasing_{name}" for name in _OF_A_ROW),
    *(f"answer_{name}" for name in _OF_A_ROW),
    # Over all the entry's rows.
    "similarity",
    "mean_similarity",
    "coverage",
    "rows",
    "share",
    "crowding",
    # An entry with many rows should have met the question's words and meaning before.
    "rows_unseen",
    "rows_explained",
    "chinese_share",
    "chinese_coverage",
    # The same for every candidate, so they bear on confidence rather than order.
    "question_length",
    "unseen_words",
    "explained",
    "chinese",
)
COLUMN = {name: place for place, name in enumerate(NAMES)}
_NEIGHBOURS = 32
_RIDGE = np.eye(_NEIGHBOURS, dtype=np.float32) * 0.3
OPENING_WORDS = 16


@dataclass(frozen=True, slots=True)
class Features:
    values: Floats  # (entries, features)
    exact: Flags  # (entries,) whether one of its phrasings is the question itself
    opposite: Flags  # (entries,) whether one is the question with a negation added or taken away
    strength: Floats  # (rows,) how well each row matches
    starts: Ints  # (entries + 1,) each entry's first row

    def best_row(self, entry: int) -> int:
        start = self.starts[entry]
        return int(start + self.strength[start : self.starts[entry + 1]].argmax())

    def best_rows(self) -> Ints:
        first = self.starts[:-1]
        best = np.maximum.reduceat(self.strength, first).repeat(self.starts[1:] - first)
        rows: Ints = np.flatnonzero(self.strength == best)
        return rows[rows.searchsorted(first)]


def features(query: Query, found: Candidates) -> Features:
    count, words = len(found.entries), query.words
    word_weights = found.weights[:words] / max(float(found.weights[:words].sum()), 1e-6)
    pair_weights = found.weights[words:] / max(float(found.weights[words:].sum()), 1e-6)
    has_word = np.sign(found.counts[:, :words])  # (rows, words)
    topical = (~query.terms[:words] & 1).astype(np.float32)
    shared = has_word @ topical
    alike = ~found.passage & (found.content + topical.sum() - 2 * shared <= 1)  # all but one word of substance
    exact = (found.wording == np.uint64(query.wording)) & ~found.passage

    rows = np.empty((len(_OF_A_ROW), len(found.rows)), np.float32)
    rows[0] = found.cosine
    rows[1] = found.bm25[:, :words] @ word_weights
    rows[2] = found.bm25[:, words:] @ pair_weights
    rows[3] = has_word @ word_weights
    rows[4] = OPENING_WORDS / (found.first + OPENING_WORDS) @ word_weights
    rows[5] = shared / (found.content + 0.5)
    rows[6] = np.log1p(found.length) / 5
    rows[7] = found.negated == query.negated
    rows[8] = 1
    strength = rows[0] + rows[1] / 2 + exact

    values = np.zeros((count, len(NAMES)), np.float32)
    group = found.owner * 2 + found.passage
    groups = runs(group)[:-1]
    by_kind = np.zeros((count * 2, len(_OF_A_ROW)), np.float32)
    by_kind[group[groups]] = np.maximum.reduceat(rows, groups, axis=1).T
    values[:, : 2 * len(_OF_A_ROW)] = by_kind.reshape(count, -1)

    starts = runs(found.owner)
    first, sizes = starts[:-1], starts[1:] - starts[:-1]
    values[:, COLUMN["similarity"]] = np.maximum.reduceat(found.cosine, first)
    values[:, COLUMN["mean_similarity"]] = np.add.reduceat(found.cosine, first) / sizes
    values[:, COLUMN["coverage"]] = np.maximum.reduceat(has_word, first) @ word_weights
    values[:, COLUMN["rows"]] = np.log(sizes) / 5
    values[:, COLUMN["question_length"]] = np.log1p(words) / 3
    values[:, COLUMN["unseen_words"]] = word_weights @ ~found.seen[:words]
    if query.vector is not None:
        share, crowding, explained = _neighbourhood(found, strength, count)
        values[:, COLUMN["share"]] = share
        values[:, COLUMN["crowding"]] = crowding
        values[:, COLUMN["explained"]] = explained
    values[:, COLUMN["rows_unseen"]] = values[:, COLUMN["rows"]] * values[0, COLUMN["unseen_words"]]
    values[:, COLUMN["rows_explained"]] = values[:, COLUMN["rows"]] * values[0, COLUMN["explained"]]
    if query.chinese:
        values[:, COLUMN["chinese"]] = 1
        values[:, COLUMN["chinese_share"]] = values[:, COLUMN["share"]]
        values[:, COLUMN["chinese_coverage"]] = values[:, COLUMN["coverage"]]
    # 2 where an alike phrasing agrees about negation, else 1 where one disagrees.
    opposite = np.maximum.reduceat(alike * (rows[7] + 1), first) == 1
    return Features(values, np.logical_or.reduceat(exact, first), opposite, strength, starts)


def _neighbourhood(found: Candidates, strength: Floats, count: int) -> tuple[Floats, Floats, float]:
    """Rebuild the question's vector from the nearest rows by ridge regression, which discounts what they all share.

    Returns each entry's share of the weights, how close it stands to the other rows, and how much of the question the
    rows explain.
    """
    near = (-strength).argsort(kind="stable")[:_NEIGHBOURS]
    vectors = found.vectors[near] * found.scales[near, None]
    gram = (vectors @ vectors.T - found.unrelated) / (1 - found.unrelated)  # (near, near)
    cosine = found.cosine[near]
    weights = np.linalg.solve(gram + _RIDGE[: len(near), : len(near)], cosine)
    owner = found.owner[near]
    closeness = gram.sum(axis=1) / len(near)
    # An entry with no near row gets the average.
    total = np.bincount(owner, closeness, count) + 0.01 * closeness.sum() / len(near)
    crowding = total / (np.bincount(owner, minlength=count) + 0.01)
    return np.bincount(owner, weights, count).astype(np.float32), crowding.astype(np.float32), float(weights @ cosine)
