"""One system's results on a set of examples."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from answerpick.evaluation.intervals import Estimate, estimate
from answerpick.evaluation.metrics import Scores, decision_scores, ranking_scores
from answerpick.records import Example, Result


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`results[i]` answers `examples[i]`, and `bm25[i]` is how plain BM25 ranks the entries' ids for it."""

    examples: Sequence[Example]
    results: Sequence[Result]
    bm25: Sequence[Sequence[str]]

    @property
    def scores(self) -> Scores:
        rankings = [[hit.id for hit in result.hits] for result in self.results]
        return ranking_scores(rankings, self.examples) | decision_scores(self.results, self.examples)

    @property
    def metrics(self) -> dict[str, Estimate]:
        """Each metric that some example bears on."""
        return _estimates(self.scores)

    @property
    def baseline(self) -> dict[str, Estimate]:
        return _estimates(ranking_scores(self.bm25, self.examples))

    def to_dict(self) -> dict[str, Any]:
        return {
            "examples": len(self.examples),
            "out_of_scope": sum(not example.ids for example in self.examples),
            "metrics": {name: asdict(value) for name, value in self.metrics.items()},
            "bm25": {name: asdict(value) for name, value in self.baseline.items()},
        }


def _estimates(scores: Scores) -> dict[str, Estimate]:
    return {name: mean for name, values in scores.items() if (mean := estimate(values))}
