"""The first stage: signs and rare terms choose a shortlist of rows, and exact cosines choose entries from it."""

import numpy as np

from answerpick.candidates import Candidates, Flags, Floats, Ints, Query, runs, spans
from answerpick.runtime.encoder import Encoder
from answerpick.search import lexical, vectors
from answerpick.search.index import Found, Index

CANDIDATES = 24
_SHORTLIST = 400
# Entries with many rows are costly to rank, so fewer of them are taken.
_FEWEST_CANDIDATES, _MOST_ROWS = 8, 1_200
# The commonest terms are the costliest and say least. They wait for the ranker, which reads every term.
_POSTINGS_BUDGET = 5_000
_FUNCTION_WORD_WEIGHT = 0.4
_PAIR_WEIGHT = 0.35
_LEXICAL_SHARE = 0.5
# Near the best rows, the cosine falls by about this much as the share of differing signs rises by 1.
_COSINE_PER_SIGN = 2.4


class Search:
    """One query's pass over the rows that are `allowed` (None for all), of which there must be at least one."""

    def __init__(self, index: Index, query: Query, allowed: Flags | None, encoder: Encoder | None) -> None:
        self._index, self._query, self._allowed = index, query, allowed
        self._unrelated = encoder.unrelated if encoder else 0.0
        found, self._frequencies = index.find(query.terms)
        self._weights = lexical.idf(self._frequencies, index.rows)
        self._weights[(query.terms & 1) == 1] *= _FUNCTION_WORD_WEIGHT

        words = self._lexical_scores(found)
        words[index.worded(query.wording)] += 1
        self._rough = words
        self._probe = vectors.Probe(query.vector, encoder) if encoder and query.vector is not None else None
        if self._probe:
            signs = vectors.signs(self._probe.vector[None])
            distances = np.concatenate([part.cells.scanner.distances(signs) for part in index.segments])
            self._rough = words - distances * np.float32(
                _COSINE_PER_SIGN / len(self._probe.vector) / (1 - self._unrelated)
            )
        rows = self._shortlist()
        scores = words[rows]
        if self._probe:
            scores += self._probe.cosines(index.vectors(rows), index.take("scales", rows))
        self._entries, self._scores = _best_rows(index, rows, scores)

    def candidates(self) -> Candidates:
        """The best entries, with everything that features need."""
        index, query = self._index, self._query
        entries = _leaders(index, self._entries, self._scores, CANDIDATES)
        sizes = index.take("row_counts", entries)
        if sizes.sum() > _MOST_ROWS:
            entries = entries[: max(_FEWEST_CANDIDATES, int(sizes.cumsum().searchsorted(_MOST_ROWS)))]
            sizes = sizes[: len(entries)]
        rows, owner = spans(index.take("first_row", entries), sizes), np.arange(len(entries)).repeat(sizes)
        if self._allowed is not None:
            rows, owner = rows[self._allowed[rows]], owner[self._allowed[rows]]
        length, passage, text = index.take("length", rows), index.take("passage", rows), index.text(rows)
        counts, first = lexical.matches(query, text, length)
        row_vectors, scales = index.vectors(rows), index.take("scales", rows)
        return Candidates(
            entries=entries,
            keys=index.take("keys", entries),
            digests=index.take("digests", entries),
            answer_keys=index.take("answer_keys", entries),
            weights=self._weights,
            seen=self._frequencies > 0,
            rows=rows,
            owner=owner,
            passage=passage,
            wording=index.take("wording", rows),
            negated=index.take("negated", rows),
            shapes=index.take("shapes", rows),
            length=length,
            content=index.take("content", rows),
            text=text,
            counts=counts,
            bm25=lexical.saturate(counts, index.damping(length, passage)[:, None]),
            first=first,
            cosine=self._probe.cosines(row_vectors, scales) if self._probe else np.zeros(len(rows), np.float32),
            vectors=row_vectors,
            scales=scales,
            unrelated=self._unrelated,
        )

    def order(self, count: int) -> Ints:
        """The first `count` entries in first-stage order. A longer list only adds to the end of a shorter one."""
        index = self._index
        leaders = _leaders(index, self._entries, self._scores, count)
        if len(leaders) == count:
            return leaders
        rows = np.arange(len(self._rough)) if self._allowed is None else self._allowed.nonzero()[0]
        others = _leaders(index, *_best_rows(index, rows, self._rough[rows]), count)
        return np.concatenate([leaders, others[~np.isin(others, leaders)]])[:count]

    def _lexical_scores(self, found: Found) -> Floats:
        index, query = self._index, self._query
        weights = self._weights * (_LEXICAL_SHARE / max(float(self._weights[: query.words].sum()), 1e-6))
        weights[query.words :] *= 1 if query.chinese else _PAIR_WEIGHT
        rarest = self._frequencies.argsort(kind="stable")
        frequencies = self._frequencies[rarest]
        # The term that crosses the budget is still read, so a question of common words has something to go on.
        budget = max(_POSTINGS_BUDGET, index.rows // 6) * (8 if query.vector is None else 1)
        used = rarest[frequencies.cumsum() - frequencies < budget]
        return index.bm25(found, used, weights)

    def _shortlist(self) -> Ints:
        rows = None if self._allowed is None else self._allowed.nonzero()[0]
        scores = self._rough if rows is None else self._rough[rows]
        best = _highest(scores, _SHORTLIST)
        return best if rows is None else rows[best]


def plain_bm25(index: Index, query: Query, count: int) -> tuple[Ints, Floats]:
    """The best entries that share a word with the query, and every row's textbook BM25 score."""
    found, frequencies = index.find(query.terms)
    used = np.arange(len(query.terms) if query.chinese else query.words)
    scores = index.bm25(found, used, lexical.idf(frequencies, index.rows))
    rows = (scores if index.alive is None else scores * index.alive).nonzero()[0]
    return _leaders(index, *_best_rows(index, rows, scores[rows]), count) if len(rows) else rows, scores


def _best_rows(index: Index, rows: Ints, scores: Floats) -> tuple[Ints, Floats]:
    """The entries of these ascending rows, and each one's best score."""
    owners = index.take("owner", rows)
    starts = runs(owners)[:-1]
    return owners[starts].astype(np.intp), np.maximum.reduceat(scores, starts)


def _leaders(index: Index, entries: Ints, scores: Floats, count: int) -> Ints:
    """The best entries in order. Ties go by a hash of the id, which is the same in every index."""
    best = _highest(scores, count)
    entries = entries[best]
    return entries[np.lexsort((index.take("keys", entries), -scores[best]))[:count]]


def _highest(scores: Floats, count: int) -> Ints:
    """Where the highest scores are. All that tie with the last are kept, so that their order cannot matter."""
    floor = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    return (scores >= floor).nonzero()[0]
