"""The first stage: signs and rare terms choose a shortlist of rows, and exact cosines choose entries from it.

A small index scores every row roughly. A large one does work that hardly grows with it, and may miss a row.
"""

import numpy as np

from answerpick.candidates import Candidates, Flags, Floats, Ints, Query, runs, spans
from answerpick.runtime.encoder import Encoder
from answerpick.search import cells, lexical, vectors
from answerpick.search.index import Index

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
# In a large index, a question that needed more rows compared gets more postings read, and more rows from them.
_POSTINGS_A_ROW, _WORD_ROWS_A_ROW, _MOST_EFFORT = 0.3, 0.025, 250_000
_RESCORED = 150
# A filter that leaves no more rows than this has each one's cosine taken.
_FEW_ROWS = 20_000


class Search:
    """One query's pass over the rows that are `allowed` (None for all), of which there must be at least one."""

    def __init__(self, index: Index, query: Query, allowed: Flags | None, encoder: Encoder | None) -> None:
        self._index, self._query, self._allowed = index, query, allowed
        self._unrelated = encoder.unrelated if encoder else 0.0
        self._found, self._frequencies = index.find(query.terms)
        self._weights = lexical.idf(self._frequencies, index.rows)
        self._weights[(query.terms & 1) == 1] *= _FUNCTION_WORD_WEIGHT
        # What each term adds to a row's score, at most.
        self._worth = self._weights * (_LEXICAL_SHARE / max(float(self._weights[: query.words].sum()), 1e-6))
        self._worth[query.words :] *= 1 if query.chinese else _PAIR_WEIGHT
        self._probe = vectors.Probe(query.vector, encoder) if encoder and query.vector is not None else None
        self._rough: Floats | None = None
        self._entries, self._scores = _best_rows(index, *self._first_pass())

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
        rough = self._scan()[1] if self._rough is None else self._rough
        rows = np.arange(index.size) if self._allowed is None else self._allowed.nonzero()[0]
        others = _leaders(index, *_best_rows(index, rows, rough[rows]), count)
        return np.concatenate([leaders, others[~np.isin(others, leaders)]])[:count]

    def _first_pass(self) -> tuple[Ints, Floats]:
        """A shortlist of rows in ascending order, and their scores."""
        if len(self._index.segments[0].columns.length) >= cells.LARGE:
            return self._pruned()
        words, self._rough = self._scan()
        rows = None if self._allowed is None else self._allowed.nonzero()[0]
        best = _highest(self._rough if rows is None else self._rough[rows], _SHORTLIST)
        rows = best if rows is None else rows[best]
        return rows, words[rows] + self._cosines(rows)

    def _pruned(self) -> tuple[Ints, Floats]:
        """Touches only the rows that near cells and rare terms put forward, and reads every term of the best."""
        index, allowed = self._index, self._allowed
        near, effort = self._near()
        matched, words = self._matched(int(effort * _POSTINGS_A_ROW))
        worded = index.worded(self._query.wording)
        worded = (worded if allowed is None else worded[allowed[worded]])[:_SHORTLIST]
        rows = np.concatenate([near, matched[_some_highest(words, int(effort * _WORD_ROWS_A_ROW))], worded])
        rows.sort()
        rows = rows[runs(rows)[:-1]]
        others = self._cosines(rows)
        others[rows.searchsorted(worded)] += 1
        scores = others.copy()
        if len(matched):
            at = matched.searchsorted(rows)
            scores += words.take(at, mode="clip") * (matched.take(at, mode="clip") == rows)
        best = _some_highest(scores, _RESCORED)
        scores[best] = others[best] + self._all_words(rows[best])
        best = _highest(scores, _SHORTLIST)
        return rows[best], scores[best]

    def _near(self) -> tuple[Ints, int]:
        """Allowed rows near the question's vector, and the effort that finding them took, in rows compared."""
        index, allowed = self._index, self._allowed
        if not self._probe:  # Any rows will do, for when few have the question's words.
            return (np.arange(index.size) if allowed is None else allowed.nonzero()[0])[:_SHORTLIST], _MOST_EFFORT
        if allowed is not None and np.count_nonzero(allowed) <= _FEW_ROWS:
            return allowed.nonzero()[0], _FEW_ROWS
        found, effort, first = [], 0, 0
        for segment in index.segments:
            size = len(segment.columns.length)
            rows, compared = segment.cells.nearest(
                self._probe.vector, None if allowed is None else allowed[first : first + size]
            )
            found.append(rows + first)
            effort, first = effort + compared, first + size
        return np.concatenate(found), min(effort, _MOST_EFFORT)

    def _matched(self, budget: int) -> tuple[Ints, Floats]:
        """The allowed rows that have one of the rarer terms, in ascending order, and their scores from those."""
        used = self._rarest(budget)
        if self._probe and self._frequencies[used].sum() > budget:  # With a vector there is enough to go on.
            used = used[:-1]
        rows, gains = map(np.concatenate, zip(*self._index.gains(self._found, used, self._worth), strict=True))
        if self._allowed is not None:
            rows, gains = rows[passing := self._allowed.take(rows)], gains[passing]
        return lexical.summed(rows, gains)

    def _all_words(self, rows: Ints) -> Floats:
        """These rows' scores from every term, read from their text rather than from postings."""
        index, length = self._index, self._index.take("length", rows)
        counts = lexical.matches(self._query, index.text(rows), length)[0]
        result: Floats = (
            lexical.saturate(counts, index.damping(length, index.take("passage", rows))[:, None]) @ self._worth
        )
        return result

    def _scan(self) -> tuple[Floats, Floats]:
        """Every row's score for words, and that with a rough cosine."""
        index = self._index
        budget = max(_POSTINGS_BUDGET, index.rows // 6) * (1 if self._probe else 8)
        words = self._words(self._rarest(budget))
        if not self._probe:
            return words, words
        distances = np.concatenate([part.cells.distances(self._probe.vector) for part in index.segments])
        return words, words - distances * np.float32(_COSINE_PER_SIGN / len(self._probe.vector) / (1 - self._unrelated))

    def _rarest(self, budget: int) -> Ints:
        """The term that crosses the budget is still read, so a question of common words has something to go on."""
        rarest = self._frequencies.argsort(kind="stable")
        frequencies = self._frequencies[rarest]
        result: Ints = rarest[frequencies.cumsum() - frequencies < budget]
        return result

    def _words(self, used: Ints) -> Floats:
        words = self._index.bm25(self._found, used, self._worth)
        words[self._index.worded(self._query.wording)] += 1
        return words

    def _cosines(self, rows: Ints) -> Floats:
        if not self._probe:
            return np.zeros(len(rows), np.float32)
        return self._probe.cosines(self._index.vectors(rows), self._index.take("scales", rows))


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


def _some_highest(scores: Floats, count: int) -> Ints:
    """Where the highest scores are, for when any number of them may tie."""
    return np.argpartition(scores, -count)[-count:] if len(scores) > count else np.arange(len(scores))
