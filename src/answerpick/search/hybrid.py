"""The first stage: signs and rare terms choose a shortlist of rows, and exact cosines choose entries from it."""

import numpy as np

from answerpick.candidates import Candidates, Flags, Floats, Ints, Query, spans
from answerpick.search import lexical, vectors
from answerpick.search.index import Found, Index

CANDIDATES = 24
_SHORTLIST = 400
# Entries with many rows are costly to rank, so fewer of them are taken.
_FEWEST_CANDIDATES, _MOST_ROWS = 8, 1_200
# The commonest terms are the costliest and say least. They wait for the ranker, which reads every term.
_POSTINGS_BUDGET = 8_000
_FUNCTION_WORD_WEIGHT = 0.4
_PAIR_WEIGHT = 0.35
_LEXICAL_SHARE = 0.5
# Near the best rows, the cosine falls by about this much as the share of differing signs rises by 1.
_COSINE_PER_SIGN = 2.4


class Search:
    """One query's pass over the rows that are `allowed` (None for all), of which there must be at least one."""

    def __init__(self, index: Index, query: Query, allowed: Flags | None, unrelated: float) -> None:
        self._index, self._query, self._allowed, self._unrelated = index, query, allowed, unrelated
        found, self._frequencies = index.find(query.terms)
        self._weights = lexical.idf(self._frequencies, index.rows)
        self._weights[(query.terms & 1) == 1] *= _FUNCTION_WORD_WEIGHT

        words = self._lexical_scores(found)
        words[index.wording == np.uint64(query.wording)] += 1
        self._rough = words
        if query.vector is not None:
            self._vector = vectors.quantise(query.vector)
            self._scale = vectors.scales(self._vector)
            signs = vectors.signs(self._vector[None])
            distances = np.concatenate([vectors.differing_signs(part.signs, signs) for part in index.segments])
            self._rough = words - distances * np.float32(_COSINE_PER_SIGN / len(self._vector) / (1 - unrelated))
        rows = self._shortlist()
        scores = words[rows]
        if query.vector is not None:
            scores += self._cosines(index.vectors(rows), index.scales[rows])
        self._leaders, _ = _by_best_row(index, rows, scores)

    def candidates(self, also: Ints | None = None) -> Candidates:
        """The best entries, and those in `also`, with everything that features need."""
        index, query = self._index, self._query
        entries = self._leaders[:CANDIDATES]
        sizes = index.row_counts[entries]
        if sizes.sum() > _MOST_ROWS:
            entries = entries[: max(_FEWEST_CANDIDATES, int(sizes.cumsum().searchsorted(_MOST_ROWS)))]
        if also is not None:
            entries = np.array(list(dict.fromkeys([*entries.tolist(), *also.tolist()])))
        sizes = index.row_counts[entries]
        rows, owner = spans(index.first_row[entries], sizes), np.arange(len(entries)).repeat(sizes)
        if self._allowed is not None:
            rows, owner = rows[self._allowed[rows]], owner[self._allowed[rows]]
        length, text = index.length[rows], index.text(rows)
        counts, first = lexical.matches(query, text, length)
        row_vectors, scales = index.vectors(rows), index.scales[rows]
        return Candidates(
            entries=entries,
            keys=index.keys[entries],
            answer_keys=index.answer_keys[entries],
            weights=self._weights,
            seen=self._frequencies > 0,
            rows=rows,
            owner=owner,
            passage=index.passage[rows],
            wording=index.wording[rows],
            negated=index.negated[rows],
            length=length,
            content=index.content[rows],
            text=text,
            counts=counts,
            bm25=lexical.saturate(counts, index.damping[rows, None]),
            first=first,
            cosine=np.zeros(len(rows), np.float32) if query.vector is None else self._cosines(row_vectors, scales),
            vectors=row_vectors,
            scales=scales,
            unrelated=self._unrelated,
        )

    def order(self, count: int) -> Ints:
        """The first `count` entries in first-stage order. A longer list only adds to the end of a shorter one."""
        if count <= len(self._leaders):
            return self._leaders[:count]
        rows = np.arange(len(self._rough)) if self._allowed is None else self._allowed.nonzero()[0]
        others, _ = _by_best_row(self._index, rows, self._rough[rows])
        return np.concatenate([self._leaders, others[~np.isin(others, self._leaders)]])[:count]

    def _lexical_scores(self, found: Found) -> Floats:
        index, query = self._index, self._query
        weights = self._weights * (_LEXICAL_SHARE / max(float(self._weights[: query.words].sum()), 1e-6))
        weights[query.words :] *= 1 if query.chinese else _PAIR_WEIGHT
        rarest = self._frequencies.argsort(kind="stable")
        frequencies = self._frequencies[rarest]
        # The term that crosses the budget is still read, so a question of common words has something to go on.
        budget = max(_POSTINGS_BUDGET, index.rows // 4) * (8 if query.vector is None else 1)
        used = rarest[frequencies.cumsum() - frequencies < budget]
        return index.bm25(found, used, weights)

    def _shortlist(self) -> Ints:
        rows = None if self._allowed is None else self._allowed.nonzero()[0]
        scores = self._rough if rows is None else self._rough[rows]
        # Every row that ties with the last is kept, so that the order of rows cannot matter.
        floor = np.partition(scores, -_SHORTLIST)[-_SHORTLIST] if len(scores) > _SHORTLIST else -np.inf
        best = (scores >= floor).nonzero()[0]
        return best if rows is None else rows[best]

    def _cosines(self, rows: vectors.Bytes, scales: Floats) -> Floats:
        result: Floats = (vectors.dots(rows, self._vector) * scales * self._scale - self._unrelated) / (1 - self._unrelated)
        return result


def plain_bm25(index: Index, query: Query) -> tuple[Ints, Floats]:
    """The entries that share a word with the query, and their best rows' textbook BM25 scores, best first."""
    found, frequencies = index.find(query.terms)
    used = np.arange(len(query.terms) if query.chinese else query.words)
    scores = index.bm25(found, used, lexical.idf(frequencies, index.rows))
    rows = (scores if index.alive is None else scores * index.alive).nonzero()[0]
    return _by_best_row(index, rows, scores[rows]) if len(rows) else (rows, scores[rows])


def _by_best_row(index: Index, rows: Ints, scores: Floats) -> tuple[Ints, Floats]:
    """The rows' entries and scores, best first. Ties go by a hash of the id, which is the same in every index."""
    owners = index.owner[rows]  # ascending
    starts = np.concatenate([[True], owners[1:] != owners[:-1]]).nonzero()[0]
    entries, best = owners[starts].astype(np.intp), np.maximum.reduceat(scores, starts)
    order = np.lexsort((index.keys[entries], -best))
    return entries[order], best[order]
