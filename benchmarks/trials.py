"""Knowledge bases of many shapes, cut from training and validation splits, on which the default weights are chosen."""

import gzip
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from answerpick.records import Entry, Example
from benchmarks import sets


@dataclass(frozen=True)
class Trial:
    """`family` names the source, so that all of a source's trials can be left out together."""

    family: str
    name: str
    entries: Sequence[Entry]
    examples: Sequence[Example]
    weight: float = 1


def trials(data: Path) -> Iterator[Trial]:
    for name in ("insuranceqa", "insuranceqa-zh"):
        whole = sets.SETS[name](data)
        yield Trial(name, name, whole.entries, [*whole.valid, *whole.train[:1000]])
        yield Trial(name, f"{name}, 100 answers", *_few_answers(whole), weight=0.15)

    banking = sets.banking77(data).entries
    yield Trial("banking77", "banking77, most", *_split_phrasings(banking, 1000, 20, 0), weight=2)
    for kept in (1, 4, 12):
        yield Trial("banking77", f"banking77, {kept} each", *_hide(*_split_phrasings(banking, kept, 8, kept), 0.2))

    clinc = sets.clinc150(data)
    strangers = [*clinc.train, *(example for example in clinc.valid if not example.ids)]
    yield Trial("clinc150", "clinc150", clinc.entries, [*clinc.valid[::2], *strangers], weight=2)
    for kept in (1, 5, 20):
        entries, examples = _hide(*_split_phrasings(clinc.entries, kept, 5, kept), 0.2)
        yield Trial("clinc150", f"clinc150, {kept} each", entries, [*examples, *strangers[::4]])

    hint = sets.hint3(data).entries
    for seed in range(6):
        yield Trial("hint3", f"hint3, draw {seed}", *_hide(*_split_phrasings(hint, 1000, 3, seed), 0.25, seed))

    stack = sets.stackfaq(data)
    briefer = [replace(entry, answer=entry.answer.partition("\n\n")[0]) for entry in stack.entries]
    yield Trial("stackfaq", "stackfaq, first answers", briefer, stack.valid)
    for family, whole in (("stackfaq", stack), ("examples", sets.shipped("")), ("examples", sets.shipped("-zh"))):
        name = family + ("" if whole.entries[0].questions[0].isascii() else "-zh")
        yield Trial(family, name, whole.entries, whole.valid)
        for seed in range(2):
            yield Trial(family, f"{name}, some hidden {seed}", *_hide(whole.entries, whole.valid, 0.3, seed))
        yield Trial(family, f"{name}, mixed", _mixed(whole.entries), whole.valid, weight=0.5)

    yield Trial("quora", "quora", *_near_misses(data / "quora/train_subset.tsv.gz"))
    yield Trial("bq", "bq", *_hide(*_paraphrases(data / "bq/dev.txt.gz"), 0.2))


def _split_phrasings(entries: Sequence[Entry], kept: int, asked: int, seed: int) -> tuple[list[Entry], list[Example]]:
    shuffle = random.Random(seed)
    rest, examples = [], []
    for entry in entries:
        questions = shuffle.sample(list(entry.questions), len(entry.questions))
        examples += [Example(question, [entry.id]) for question in questions[:asked]]
        rest.append(replace(entry, questions=questions[asked : asked + kept]))
    return rest, examples


def _hide(
    entries: Sequence[Entry], examples: Sequence[Example], share: float, seed: int = 0
) -> tuple[list[Entry], list[Example]]:
    """Drop some entries, which puts their questions out of scope."""
    hidden = set(random.Random(seed).sample([entry.id for entry in entries], round(len(entries) * share)))
    return (
        [entry for entry in entries if entry.id not in hidden],
        [Example(each.question, [id for id in each.ids if id not in hidden]) for each in examples],
    )


def _mixed(entries: Sequence[Entry]) -> list[Entry]:
    """A third of the entries lose their questions, and a third their answers."""
    return [
        (entry, replace(entry, questions=()), replace(entry, answer=""))[place % 3]
        for place, entry in enumerate(entries)
    ]


def _few_answers(whole: sets.Set) -> tuple[list[Entry], list[Example]]:
    examples = whole.train[1000:1130]
    ids = {example.ids[0] for example in examples[:100]}
    entries = [entry for entry in whole.entries if entry.id in ids]
    return entries, [Example(each.question, [id for id in each.ids if id in ids]) for each in examples]


def _near_misses(file: Path) -> tuple[list[Entry], list[Example]]:
    """The first question of each pair is an entry. The second is out of scope where it only looks the same."""
    lines = [line.split("\t") for line in gzip.decompress(file.read_bytes()).decode().splitlines()[:500]]
    entries = [Entry(str(number), [first]) for number, (_, first, _, _) in enumerate(lines)]
    return entries, [Example(second, [str(number)] * int(same)) for number, (same, _, second, _) in enumerate(lines)]


def _paraphrases(file: Path) -> tuple[list[Entry], list[Example]]:
    """One entry for each of the largest groups of questions that pairs mark as the same."""
    group: dict[str, list[str]] = {}
    for line in gzip.decompress(file.read_bytes()).decode().splitlines():
        first, second, label = line.split("_!_")
        if label == "1" and group.setdefault(first, [first]) is not group.setdefault(second, [second]):
            joined = group[first] + group[second]
            group.update(dict.fromkeys(joined, joined))
    largest = sorted({texts[0]: texts for texts in group.values()}.values(), key=len, reverse=True)[:60]
    return _split_phrasings([Entry(str(number), texts) for number, texts in enumerate(largest)], 3, 6, 0)
