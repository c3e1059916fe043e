"""Metrics of rankings and of decisions, each kept for every question so that systems can be compared in pairs."""

from collections.abc import Collection, Sequence

from answerpick.records import Example, Result

DEPTH = 100
"""How many hits are read. A right entry further down counts as missed."""

RECALL_AT = (3, 10, DEPTH)
Scores = dict[str, list[float]]


def ranking_scores(rankings: Sequence[Sequence[str]], examples: Sequence[Example]) -> Scores:
    """P@1, recall@k, MRR and MAP, for each example that has a right entry."""
    scores: Scores = {name: [] for name in ("P@1", *(f"recall@{k}" for k in RECALL_AT), "MRR", "MAP")}
    for ranking, example in zip(rankings, examples, strict=True):
        if example.ids:
            for values, value in zip(scores.values(), _of_ranking(ranking, example.ids), strict=True):
                values.append(value)
    return scores


def decision_scores(results: Sequence[Result], examples: Sequence[Example]) -> Scores:
    """How often each decision is made, and how often it is right. To decline is to clarify or to say none."""
    cases = [(r.decision, is_right(r, e), bool(e.ids)) for r, e in zip(results, examples, strict=True)]
    return {
        "answered": [decision == "answer" for decision, _, _ in cases],
        "asked to clarify": [decision == "clarify" for decision, _, _ in cases],
        "wrong among the answered": [not right for decision, right, _ in cases if decision == "answer"],
        "in scope, answered rightly": [decision == "answer" and right for decision, right, scope in cases if scope],
        "in scope, declined": [decision != "answer" for decision, _, scope in cases if scope],
        "out of scope, declined": [decision != "answer" for decision, _, scope in cases if not scope],
    }


def is_right(result: Result, example: Example) -> bool:
    return bool(result.hits) and result.hits[0].id in example.ids


def _of_ranking(ranking: Sequence[str], right: Collection[str]) -> list[float]:
    ranks = [rank for rank, id in enumerate(ranking[:DEPTH], 1) if id in right]
    return [
        float(ranks[:1] == [1]),
        *(sum(rank <= k for rank in ranks) / len(right) for k in RECALL_AT),
        1 / ranks[0] if ranks else 0.0,
        sum(found / rank for found, rank in enumerate(ranks, 1)) / len(right),
    ]
