"""`answerpick serve` at 27,413 entries: throughput beside peers, the cost of HTTP, and a soak that ends in kill -9."""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median

import numpy as np

from answerpick import KnowledgeBase
from benchmarks import harness, load, sets
from benchmarks.launching import launched
from benchmarks.soaking import soak

NAME, OURS = "insuranceqa", "answerpick"
CONNECTIONS, REPEATS, SECONDS_PER_REPEAT = 16, 5, 4
QUESTIONS_IN_TURN = 200
_SETTLE_SECONDS = 0.3


def main() -> None:
    parser = harness.options(__doc__, 20)
    parser.add_argument("--steps", nargs="+", default=list(STEPS), choices=list(STEPS))
    parser.add_argument("--soak-minutes", type=float, default=10)
    arguments = parser.parse_args()
    run, chosen = harness.Run("serving", arguments), sets.insuranceqa(arguments.data)
    harness.knowledge_base(NAME, chosen.entries).close()
    for step in arguments.steps:
        with tempfile.TemporaryDirectory(dir=harness.WORK) as folder:
            path = Path(shutil.copy(harness.WORK / f"{NAME}.kb", folder))
            harness.show(step, run.step(step, lambda: STEPS[step](path, chosen, arguments)))  # noqa: B023


def throughput(path: Path, chosen: sets.Set, _: argparse.Namespace) -> list[list]:
    """Systems take turns. Nothing here is trained, so the training questions are as new to them as any."""
    from benchmarks import peers, peerserver

    with KnowledgeBase.open(path) as kb:
        model = kb.info().encoder
    index, right = path.with_name("peer"), {example.question: example.ids for example in (*chosen.test, *chosen.train)}
    peerserver.save(index, chosen.entries, peers.shared_vectors(NAME, model, [e.answer for e in chosen.entries]))
    with ExitStack() as stack:
        systems = {OURS: [stack.enter_context(launched(path)).port]}
        for peer in peerserver.ENCODERS:
            for layout in peerserver.LAYOUTS:
                ports = systems[f"{peer}, {layout}"] = stack.enter_context(
                    peerserver.launched(index, peer, model, layout)
                )
                _warm(ports, chosen)  # One at a time, since the first may have to export the model.
        rates, exchanges = {system: [] for system in systems}, {system: [] for system in systems}
        for repeat in range(REPEATS):
            for system, ports in systems.items():
                _warm(ports, chosen)
                done, questions = [], iter(list(right)[repeat::REPEATS])
                seconds = load.ask(ports, CONNECTIONS, questions, SECONDS_PER_REPEAT, done.append)
                rates[system].append(len(done) / seconds)
                exchanges[system] += done

    best = {system: {each.question: _best(each) for each in exchanges[system]} for system in systems}
    common = set.intersection(*map(set, best.values()))
    rows = [
        [
            system,
            median(rates[system]),
            median(rates[OURS]) / median(rates[system]),
            *(np.percentile([each.seconds for each in exchanges[system]], [50, 99]) * 1e3).tolist(),
            fmean(best[system][question] in right[question] for question in common) * 100,
        ]
        for system in systems
    ]
    return [["system", "requests a second", "times slower", "p50 ms", "p99 ms", f"P@1 % on {len(common):,}"], *rows]


def overhead(path: Path, chosen: sets.Set, _: argparse.Namespace) -> list[list]:
    """One question at a time, from Python and over one connection."""
    calls, exchanges = [], []
    with launched(path) as server, KnowledgeBase.open(path) as kb:
        for repeat in range(REPEATS):
            questions = [example.question for example in chosen.test[repeat::REPEATS][:QUESTIONS_IN_TURN]]
            _warm([server.port], chosen)
            load.ask([server.port], 1, iter(questions), 60, exchanges.append)
            for example in chosen.valid[:50]:
                kb.ask(example.question)
            calls += [harness.timed(kb.ask, question) for question in questions]
    python, http = median(calls) * 1e3, median(each.seconds for each in exchanges if _best(each)) * 1e3
    return [
        ["Python, median ms", "HTTP, median ms", "added, as a share of the call"],
        [python, http, http / python - 1],
    ]


def soaking(path: Path, chosen: sets.Set, arguments: argparse.Namespace) -> list[list]:
    return soak(path, chosen, arguments.soak_minutes * 60)


def _warm(ports: Sequence[int], chosen: sets.Set) -> None:
    """After a pause, in which the last system's threads stop spinning."""
    time.sleep(_SETTLE_SECONDS)
    load.ask(ports, CONNECTIONS, (example.question for example in chosen.valid[:50]), 60, _best)


def _best(exchange: load.Exchange) -> str:
    if exchange.status != 200:
        raise RuntimeError(f"A server answered {exchange.status}: {exchange.body[:200]!r}")
    return json.loads(exchange.body)["hits"][0]["id"]


STEPS = {"throughput": throughput, "overhead": overhead, "soak": soaking}

if __name__ == "__main__":
    main()
