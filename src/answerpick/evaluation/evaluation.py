"""One system's results on a set of examples."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from answerpick.errors import InputError
from answerpick.evaluation.calibration import calibration_error
from answerpick.evaluation.intervals import Estimate, estimate
from answerpick.evaluation.metrics import Scores, decision_scores, is_right, ranking_scores
from answerpick.evaluation.paired import Difference, paired_test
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

    @property
    def confidence(self) -> list[float]:
        """Each best hit's confidence."""
        return [result.hits[0].confidence if result.hits else 0.0 for result in self.results]

    @property
    def right(self) -> list[bool]:
        return list(map(is_right, self.results, self.examples))

    @property
    def calibration_error(self) -> float:
        return calibration_error(self.confidence, self.right)

    def against(self, other: "Evaluation") -> dict[str, Difference]:
        """Paired tests against another system's results on the same examples."""
        if [(e.question, bool(e.ids)) for e in self.examples] != [(e.question, bool(e.ids)) for e in other.examples]:
            raise InputError("A paired test needs both knowledge bases evaluated on the same examples.")
        theirs = other.scores
        # The two answer different questions, so errors among the answered do not pair up.
        return {
            name: paired_test(values, theirs[name])
            for name, values in self.scores.items()
            if values and name != "wrong among the answered"
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "examples": len(self.examples),
            "out_of_scope": sum(not example.ids for example in self.examples),
            "metrics": {name: asdict(value) for name, value in self.metrics.items()},
            "calibration_error": self.calibration_error,
            "bm25": {name: asdict(value) for name, value in self.baseline.items()},
        }


def _estimates(scores: Scores) -> dict[str, Estimate]:
    return {name: mean for name, values in scores.items() if (mean := estimate(values))}
