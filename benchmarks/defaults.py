"""Choose the shipped ranker weights on training and validation splits, and check them by leaving each source out."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np

from answerpick.matching.decision import Policy
from answerpick.matching.features import NAMES, features
from answerpick.matching.fitting import Capacity, Lists, fit_order, fit_trust, sigmoid
from answerpick.matching.ranker import DEFAULTS, TRUST_EXTRAS, Ranker
from answerpick.matching.scorer import Scorer
from answerpick.search.hybrid import Search
from answerpick.search.query import analyse
from benchmarks import harness
from benchmarks.trials import Trial, trials

JUDGED = NAMES + TRUST_EXTRAS
WORDS = ["coverage", "chinese_coverage", "phrasing_word_pairs", "answer_word_pairs", "answer_opening"]
USED = {
    "vectors": (
        [*WORDS, "similarity", "mean_similarity", "share", "chinese_share", "crowding"],
        ["phrasing_similarity", "answer_similarity", "share", "answer_coverage",
         "rows", "question_length", "unseen_words", "rows_unseen", "rows_explained"],
    ),
    "words": (
        [*WORDS, "phrasing_words", "phrasing_focus", "answer_words"],
        ["coverage", "phrasing_focus", "answer_coverage", "question_length"],
    ),
}  # fmt: skip
# The trials differ widely in how many questions are out of scope. Each is weighted to this share.
OUT_OF_SCOPE = 0.25
# Each source counts once, unless it is much larger or smaller than the others.
FAMILY_WEIGHTS = {"insuranceqa": 1.5, "hint3": 0.4, "bq": 0.3}


def main() -> None:
    parser = harness.options(__doc__, 10)
    parser.add_argument("--write", action="store_true", help="replace the package's defaults.json")
    arguments = parser.parse_args()
    every = list(trials(arguments.data))
    described = [describe(trial) for trial in every]
    family = np.array([trial.family for trial in every for _ in trial.examples])
    in_scope = np.array([bool(example.ids) for trial in every for example in trial.examples])
    counts = Counter()
    for trial in every:
        counts[trial.family] += trial.weight
    weight = np.concatenate([weights(t) * FAMILY_WEIGHTS.get(t.family, 1) * t.weight / counts[t.family] for t in every])

    chosen = {}
    for kind, used in USED.items():
        lists = Lists.of([each for trial in described for each in trial[kind]], weight)
        ranker = fit(lists, *used)
        chosen[kind] = {"order": named(ranker.order, NAMES), "trust": named(ranker.trust, JUDGED)}
        rows = [["source", "P@1", "wrong / answered rightly", "P@1, left out", "wrong / answered rightly, left out"]]
        for name in counts:
            own = family == name
            blind = fit(lists[~own], *used)
            rows.append([name, *judge(ranker, lists[own], in_scope[own]), *judge(blind, lists[own], in_scope[own])])
        harness.show(f"With {kind}, % over each source's trials", rows)
    if arguments.write:
        DEFAULTS.write_text(json.dumps(chosen, indent=2) + "\n")


def describe(trial: Trial) -> dict[str, list]:
    with harness.knowledge_base(trial.name, trial.entries) as kb:
        answerer = kb.answerer()
    index, encoder = answerer.index, answerer.encoder
    place, _ = index.places(entry.id for entry in trial.entries)
    lists: dict[str, list] = {kind: [] for kind in USED}
    for example, query in zip(
        trial.examples, analyse([each.question for each in trial.examples], encoder), strict=True
    ):
        for kind, asked in (("vectors", query), ("words", replace(query, vector=None))):
            found = Search(index, asked, index.alive, encoder).candidates()
            lists[kind].append(
                (features(asked, found).values, np.isin(found.entries, [place[id] for id in example.ids]))
            )
    return lists


def weights(trial: Trial) -> np.ndarray:
    in_scope = np.array([bool(example.ids) for example in trial.examples])
    shares = np.where(in_scope, (1 - OUT_OF_SCOPE) / in_scope.sum(), OUT_OF_SCOPE / max((~in_scope).sum(), 1))
    return shares / shares.sum()


def fit(lists: Lists, for_order: list[str], for_trust: list[str]) -> Ranker:
    random = np.random.default_rng(0)
    order = fit_order(
        lists, Scorer.weighing({}, NAMES), Capacity([NAMES.index(name) for name in for_order], caution=2), random
    )
    capacity = Capacity([JUDGED.index(name) for name in for_trust], caution=0.2)
    return Ranker(order, fit_trust(*lists.best(order), lists.weight, Scorer.weighing({}, JUDGED), capacity, random))


def judge(ranker: Ranker, lists: Lists, in_scope: np.ndarray) -> list[str]:
    judged, right = lists.best(ranker.order)
    answered = judged[:, -1] * sigmoid(ranker.trust(judged)) >= Policy().answer

    def percent(values: np.ndarray, among: np.ndarray) -> str:
        return f"{100 * (values * lists.weight)[among].sum() / max(lists.weight[among].sum(), 1e-9):.1f}"

    return [percent(right, in_scope), f"{percent(~right, answered)} / {percent(right & answered, in_scope)}"]


def named(scorer: Scorer, names: tuple[str, ...]) -> dict[str, float]:
    values = dict(zip(names, scorer.linear, strict=True)) | ({"bias": scorer.bias[0]} if names == JUDGED else {})
    return {name: round(float(value), 2) for name, value in values.items() if value}


if __name__ == "__main__":
    main()
