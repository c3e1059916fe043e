"""Accuracy and decisions on the test splits with no learning, beside peers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from answerpick import Example
from answerpick.evaluation.intervals import estimate
from benchmarks import harness, sets

COSINE_THRESHOLD = 0.7
# Above this many characters, the peers index shared vectors.
LARGE = 300_000


def main() -> None:
    parser = harness.options(__doc__, 30)
    parser.add_argument("--sets", nargs="+", choices=list(sets.SETS), default=list(sets.SETS))
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    run = harness.Run("accuracy", arguments)
    for name in arguments.sets:
        rows = run.step(name, partial(measure, name, arguments.data, not arguments.no_peers))
        harness.show(
            f"{name}, % (95% interval)", [["system", "P@1", "wrong among the answered", "answered rightly"], *rows]
        )


def measure(name: str, data: Path, with_peers: bool) -> list[list[str]]:
    chosen = sets.SETS[name](data)
    with harness.knowledge_base(name, chosen.entries) as kb:
        results = [kb.ask(example.question, top=1) for example in chosen.test]
        model = kb.info().encoder
    answered = [result.decision == "answer" for result in results]
    rows = [row("answerpick", chosen.test, [result.hits[0].id for result in results], answered)]
    if not with_peers:
        return rows

    from benchmarks import peers

    # Peers search the questions where there are any, as FAQ tools do, and otherwise the answers.
    ids, texts = zip(
        *((entry.id, text) for entry in chosen.entries for text in entry.questions or [entry.answer]), strict=True
    )
    questions = [example.question for example in chosen.test]
    shared = peers.shared_vectors(name, model, texts) if sum(map(len, texts)) > LARGE else None
    words = peers.Words(texts)
    rows.append(row("BM25 (bm25s)", chosen.test, [ids[words.scores(question).argmax()] for question in questions]))
    encode = peers.sentence_transformers(model)
    cosines = encode(questions) @ (encode(texts) if shared is None else shared).T
    best = [ids[place] for place in cosines.argmax(axis=1)]
    rows.append(
        row(f"encoder alone, cosine over {COSINE_THRESHOLD}", chosen.test, best, cosines.max(axis=1) > COSINE_THRESHOLD)
    )
    for peer, stack in peers.stacks(model).items():
        stack.index(texts, shared)
        rows.append(row(peer, chosen.test, [ids[found[0]] if found else "" for found in stack.search_many(questions)]))
    return rows


def row(
    system: str, examples: Sequence[Example], best: Sequence[str], answered: Sequence[bool] | None = None
) -> list[str]:
    right = np.array([id in example.ids for id, example in zip(best, examples, strict=True)])
    in_scope = np.array([bool(example.ids) for example in examples])
    columns = [right[in_scope]] + ([[], []] if answered is None else [~right[answered], (right & answered)[in_scope]])
    return [system, *(str(estimate([float(value) for value in column]) or "") for column in columns)]


if __name__ == "__main__":
    main()
