import random

import ir_measures
import pytest
from ir_measures import AP, RR, P, R
from scipy.stats import binomtest

from answerpick import Example, Hit, Result
from answerpick.evaluation.intervals import estimate
from answerpick.evaluation.metrics import decision_scores, ranking_scores


def test_ranking_metrics_agree_with_ir_measures():
    choose, ids = random.Random(0), [str(n) for n in range(150)]
    rankings = [choose.sample(ids, choose.randint(1, 100)) for _ in range(200)]
    examples = [Example("q", choose.sample(ids, choose.randint(1, 12))) for _ in rankings]
    labels = {str(n): dict.fromkeys(example.ids, 1) for n, example in enumerate(examples)}
    run = {str(n): {id: -float(rank) for rank, id in enumerate(ranking)} for n, ranking in enumerate(rankings)}
    measures = {"P@1": P @ 1, "recall@3": R @ 3, "recall@10": R @ 10, "recall@100": R @ 100, "MRR": RR, "MAP": AP}
    expected = ir_measures.calc_aggregate(measures.values(), labels, run)
    ours = {name: estimate(values).value for name, values in ranking_scores(rankings, examples).items()}
    assert ours == pytest.approx({name: expected[measure] for name, measure in measures.items()})


@pytest.mark.parametrize(("right", "count"), [(0, 10), (7, 20), (1, 1), (950, 1000)])
def test_a_proportion_gets_wilsons_interval(right, count):
    found = estimate([1] * right + [0] * (count - right))
    assert (found.low, found.high) == pytest.approx(
        tuple(binomtest(right, count).proportion_ci(method="wilson")), abs=1e-9
    )


def test_answering_an_out_of_scope_question_is_wrong():
    hit = [Hit("a", "", 0.9, "")]
    results = [Result("", decision, hit) for decision in ("answer", "answer", "clarify", "none")]
    scores = decision_scores(results, [Example("", ids) for ids in (["a"], [], ["a"], [])])
    assert scores["wrong among the answered"] == [False, True]
    assert scores["in scope, answered rightly"] == [True, False]
    assert scores["out of scope, declined"] == [False, True]
