"""TREC run and relevance files. A question's id is its place among the examples, from 1."""

from collections.abc import Sequence
from urllib.parse import quote

from answerpick.records import Example, Result


def run(results: Sequence[Result]) -> str:
    """The score is the negated rank, since scoring tools sort by it and confidences can tie."""
    return "".join(
        f"{number} Q0 {quote(hit.id)} {rank} {-rank} answerpick\n"
        for number, result in enumerate(results, 1)
        for rank, hit in enumerate(result.hits, 1)
    )


def qrels(examples: Sequence[Example]) -> str:
    return "".join(f"{number} 0 {quote(id)} 1\n" for number, each in enumerate(examples, 1) for id in each.ids)
