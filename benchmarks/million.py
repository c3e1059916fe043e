"""A million short entries cut from the public English sets, their vectors, and questions that are not among them."""

import csv
import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from answerpick import Entry, KnowledgeBase, cache
from answerpick.formats.pairs import read_pairs
from answerpick.formats.threads import read_threads
from answerpick.runtime import models
from answerpick.search.rows import Row
from answerpick.search.vectors import quantise
from answerpick.store import Store
from answerpick.text import terms
from benchmarks import harness, sets

SIZE = 1_000_000
FOLDER = harness.WORK / "million"
_BLOCK = 20_000
_SENTENCE_WORDS, _RUN_WORDS = range(3, 21), range(5, 11)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def entries(data: Path) -> list[Entry]:
    """Each has one phrasing. Its metadata names its set, and one of a thousand tenants to filter on."""
    named = _cached("texts", lambda: _texts(data))
    return [Entry(str(n), [text], "", {"set": name, "tenant": str(n % 1000)}) for n, (name, text) in enumerate(named)]


def texts(data: Path) -> list[str]:
    return [text for _, text in _cached("texts", lambda: _texts(data))]


def questions(data: Path, split: str) -> list[str]:
    """The "valid" or "test" half of four sets' test questions, in equal shares and a fixed random order."""
    return _cached("questions", lambda: _questions(data))[split == "test" :: 2]


def vectors(data: Path) -> Iterator[np.ndarray]:
    """The entries' vectors in blocks, each encoded once."""
    for start in range(0, SIZE, _BLOCK):
        file = FOLDER / f"vectors-{start}.npy"
        if not file.exists():
            block = texts(data)[start : start + _BLOCK]
            np.save(FOLDER / "next.npy", models.load_encoder(models.ENGLISH).questions(block))
            (FOLDER / "next.npy").rename(file)
        yield np.load(file)


def knowledge_base(data: Path) -> Path:
    """The entries' file, made once. Their vectors are stored first, as an interrupted import would have left them."""
    file, draft = FOLDER / "million.kb", FOLDER / "next.kb"
    if not file.exists():
        draft.unlink(missing_ok=True)
        every, store = entries(data), Store(draft, create=True)
        digests = [Row(entry.questions[0], False).digest() for entry in every]
        stored = zip(digests, (row.tobytes() for block in vectors(data) for row in quantise(block)), strict=True)
        store.put_vectors(models.load_encoder(models.ENGLISH).fingerprint, dict(sorted(stored)))
        store.database.close()
        with KnowledgeBase.open(draft, encoder=models.ENGLISH) as kb:
            kb.add(every)
        draft.rename(file)
    return file


def _texts(data: Path) -> list[tuple[str, str]]:
    """Every different short sentence, then runs of words cut from the sets' sentences until there are enough."""
    choose = random.Random(0)
    split = ((name, tuple(part.split())) for name, text in _sources(data) for part in _SENTENCE_END.split(text))
    sentences = [(name, words) for name, words in dict.fromkeys(split) if max(map(len, words), default=0) <= 25]
    found = {
        _wording(" ".join(words)): (name, " ".join(words)) for name, words in sentences if len(words) in _SENTENCE_WORDS
    }
    print(f"{len(found):,} whole sentences")
    long = [(name, words) for name, words in sentences if len(words) > _RUN_WORDS[-1]]
    while len(found) < SIZE:
        (name, words), size = choose.choice(long), choose.choice(_RUN_WORDS)
        text = " ".join(words[choose.randrange(len(words) - size + 1) :][:size])
        found.setdefault(_wording(text), (name, text))
    return choose.sample(list(found.values()), SIZE)


def _sources(data: Path) -> Iterator[tuple[str, str]]:
    for name in ("insuranceqa", "banking77", "clinc150", "stackfaq"):
        chosen = sets.SETS[name](data)
        yield from ((name, text) for entry in chosen.entries for text in (*entry.questions, entry.answer))
        yield from ((name, example.question) for example in chosen.train)
    for file in ("train_subset", "dev"):
        yield from (("quora", text) for pair in read_pairs(data / f"quora/{file}.tsv.gz") for text in (pair.a, pair.b))
    with gzip.open(data / "ubuntu-irc/train.csv.gz", "rt", encoding="utf-8", newline="") as lines:
        for context, reply, _ in csv.reader(lines):
            yield from (("ubuntu", text) for text in re.split("__eo[ut]__", f"{context} {reply}"))
    for thread in read_threads(data / "semeval2015/CQA-QL-train.xml.gz"):
        yield from (("semeval", text) for text in (thread.title, thread.body, *(c.text for c in thread.comments)))
    for split in ("dev", "test"):
        yield from (("wikiqa", text) for pool in sets.wikiqa(data, split).values() for text in pool)


def _questions(data: Path) -> list[str]:
    choose = random.Random(0)
    known = set(map(_wording, texts(data)))
    groups = [
        [each.question for each in sets.SETS[name](data).test] for name in ("insuranceqa", "banking77", "clinc150")
    ]
    groups.append([pair.a for pair in read_pairs(data / "quora/test.tsv.gz")])
    new = [[text for text in dict.fromkeys(group) if _wording(text) not in known] for group in groups]
    chosen = [text for group in new for text in choose.sample(group, min(map(len, new)))]
    return choose.sample(chosen, len(chosen))


def _wording(text: str) -> int:
    return terms.wording(terms.normalise(text))


def _cached(name: str, make) -> list:
    file = FOLDER / f"{name}.json"
    if not file.exists():
        cache.make(FOLDER)
        (FOLDER / "next.json").write_text(json.dumps(make()))
        (FOLDER / "next.json").rename(file)
    return json.loads(file.read_text())
