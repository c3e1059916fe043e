"""Kills a process at random moments of import, edit and learn, and checks what is left. The system tests use this too.

The victim repeats one kind of work, and says when it opens a write transaction and when each piece is done. Every other
kill is aimed at those transactions, which a kill at any moment would seldom hit.
"""

import json
import multiprocessing
import random
import time
from collections import Counter
from contextlib import closing
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

from answerpick import Entry, Example, KnowledgeBase
from answerpick.store import Store
from answerpick.store.location import locate
from benchmarks.launching import PATIENCE_SECONDS

KINDS = ("import", "edit", "learn")
# Enough entries that each import also rewrites the index in the cache.
_IMPORTED = 320
_WORDS = {"billing": "walrus", "claims": "trumpet", "renewals": "meadow"}
TEAMS = [Entry(team, [f"How do I reach the {team} team?"], f"Write to {team}.") for team in _WORDS]
EXAMPLES = [
    Example(f"{frame} {word} {when}", [team])
    for team, word in _WORDS.items()
    for frame in ("who handles", "I need", "put me through to", "where is", "call")
    for when in ("today", "now", "soon", "later")
]


def survive(location: str, folder: Path, kills: int, seed: int = 0) -> Counter[str]:
    """How many kills of each kind left the old state and the new. Any other outcome raises AssertionError."""
    context, choose = multiprocessing.get_context("forkserver"), random.Random(seed)
    context.set_forkserver_preload([__name__, "onnxruntime", "psycopg", "filelock"])
    with KnowledgeBase.open(location) as kb:
        kb.add(TEAMS)
        done = dict.fromkeys(KINDS, 0)
        for kind in KINDS[:2]:
            _work(kb, kind, 0, folder)
    outcomes, seconds = Counter(), {}
    for number in range(-len(KINDS), kills):  # The first of each kind only shows how long it takes.
        kind, aimed = KINDS[number % len(KINDS)], number % 2 == 1
        ours, theirs = context.Pipe(duplex=False)
        victim = context.Process(target=_victim, args=(location, kind, done[kind] + 1, folder, theirs))
        victim.start()
        theirs.close()
        try:
            heard = _listen(ours, "done" if number < 0 else "writing" if aimed else "started")
            if number < 0:
                seconds[kind] = {True: heard["done"] - heard["writing"], False: heard["done"] - heard["started"]}
            else:
                time.sleep(choose.uniform(0, 1.3) * seconds[kind][aimed])
        finally:
            victim.kill()
            victim.join()
        assert victim.exitcode == -9, f"The {kind} failed by itself."
        acknowledged = done[kind] + ("done" in heard) + _rest(ours).count("done")
        done[kind] = _check(location, kind, done, acknowledged)
        outcomes[f"{kind}, {'new' if done[kind] > acknowledged else 'old'}"] += number >= 0
    return outcomes


def _victim(location: str, kind: str, first: int, folder: Path, parent: Connection) -> None:
    class Telling(Store):
        def writing(self):
            parent.send("writing")
            return super().writing()

    parent.send("started")
    kb = KnowledgeBase(Telling(locate(location), create=False))
    for version in count(first):
        _work(kb, kind, version, folder)
        parent.send("done")
        if kind == "learn":
            time.sleep(PATIENCE_SECONDS)


def _work(kb: KnowledgeBase, kind: str, version: int, folder: Path) -> None:
    if kind == "import":
        (file := folder / "entries.jsonl").write_text("\n".join(json.dumps(e.to_dict()) for e in _imported(version)))
        kb.import_files([file], sync=True)
    elif kind == "edit":
        kb.add(_edited(version))
    else:
        assert kb.learn(EXAMPLES).adopted


def _imported(version: int) -> list[Entry]:
    """Each version drops an entry, adds one, and changes all the others."""
    numbers = range(version, version + _IMPORTED)
    return [Entry(f"n{n}", [f"Can I renew add-on {n}?"], "", {"version": str(version)}) for n in numbers]


def _edited(version: int) -> list[Entry]:
    return [Entry(side, [f"What is the {side} price?"], f"It is {version} pounds.") for side in ("low", "high")]


def _check(location: str, kind: str, done: dict[str, int], acknowledged: int) -> int:
    """The version of `kind` that the store holds, whole: the last acknowledged, or the one in progress."""
    with KnowledgeBase.open(location, create=False) as kb:
        versions = {
            "import": min(int(entry.metadata["version"]) for entry in kb.entries() if entry.metadata),
            "edit": int(kb.get("low").answer.split()[2]),
            "learn": done["learn"] + kb.info().learned,
        }
        assert versions[kind] - acknowledged in (0, 1), f"An acknowledged {kind} was lost."
        assert versions == done | {kind: versions[kind]}, f"A killed {kind} changed something else."
        expected = [*TEAMS, *_imported(versions["import"]), *_edited(versions["edit"])]
        assert set(kb.entries()) == set(expected) and len(kb) == len(expected), f"A killed {kind} left a mixture."
        hits = kb.ask("I need walrus", top=2 * len(expected)).hits
        assert {(hit.id, hit.answer, *hit.metadata.values()) for hit in hits} == {
            (entry.id, entry.answer, *entry.metadata.values()) for entry in expected
        }, f"After a killed {kind}, the index differs from the store."
        if kb.info().learned:
            assert kb.answerer().model
            assert kb.undo().summary == "learning"
    with closing(Store(locate(location), create=False).database) as database:
        assert not database.path or database.query("PRAGMA integrity_check") == [("ok",)]
    return versions[kind]


def _listen(connection: Connection, until: str) -> dict[str, float]:
    """When each message first came."""
    heard: dict[str, float] = {}
    while until not in heard:
        assert connection.poll(PATIENCE_SECONDS), f"The victim never said {until}."
        heard.setdefault(connection.recv(), time.monotonic())
    return heard


def _rest(connection: Connection) -> list[str]:
    messages = []
    with connection:
        while True:
            try:
                messages.append(connection.recv())
            except EOFError:
                return messages
