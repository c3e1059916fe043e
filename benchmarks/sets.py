"""The public data sets, as entries and examples. docs/benchmarks.md says where to get each."""

import gzip
import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from answerpick.formats import read_entries, read_examples
from answerpick.records import Columns, Entry, Example

EXAMPLES = Path(__file__).parent.parent / "examples"


@dataclass(frozen=True)
class Set:
    """Settings are chosen on `train` and `valid`; `test` is only reported."""

    entries: Sequence[Entry]
    train: Sequence[Example] = ()
    valid: Sequence[Example] = ()
    test: Sequence[Example] = ()


def insuranceqa_file(data: Path, split: str) -> Path:
    return next((data / "insuranceqa/V2").glob(f"*.raw.*.pool.solr.{split}.encoded.gz"))


def insuranceqa(data: Path) -> Set:
    splits = (read_examples(insuranceqa_file(data, split)) for split in ("train", "valid", "test"))
    return Set(read_entries(data / "insuranceqa/V2").entries, *splits)


def insuranceqa_zh(data: Path) -> Set:
    splits = (read_examples(data / f"insuranceqa-zh/{split}.jsonl.gz") for split in ("train", "valid", "test"))
    return Set(read_entries(data / "insuranceqa-zh/entries.jsonl.gz").entries, *splits)


def banking77(data: Path) -> Set:
    columns = Columns(id="category")
    entries = read_entries(data / "banking77/train.csv", columns).entries
    return Set(entries, test=read_examples(data / "banking77/test.csv", columns))


def clinc150(data: Path) -> Set:
    splits = json.loads(gzip.decompress((data / "clinc150/data_full.json.gz").read_bytes()))

    def examples(*names: str) -> list[Example]:
        return [Example(text, [] if label == "oos" else [label]) for name in names for text, label in splits[name]]

    entries = by_label(examples("train"))
    return Set(entries, examples("oos_train"), examples("val", "oos_val"), examples("test", "oos_test"))


def hint3(data: Path) -> Set:
    test = read_examples(data / "hint3-sofmattress/sofmattress_test.csv")
    test = [Example(each.question, [id for id in each.ids if id != "NO_NODES_DETECTED"]) for each in test]
    return Set(read_entries(data / "hint3-sofmattress/sofmattress_train.csv").entries, test=test)


def stackfaq(data: Path) -> Set:
    """An entry is a thread's question and its answers, joined. The paraphrases are halved into valid and test."""
    entries, examples = [], []
    for number, pair in enumerate(ElementTree.parse(data / "stackfaq/stackExchange-FAQ.xml").getroot()):
        answer = "\n\n".join((element.text or "").strip() for element in pair.iter("answer"))
        entries.append(Entry(str(number), [pair.findtext("question", "").strip()], answer))
        texts = [(element.text or "").strip() for element in pair.iter("rephr")]
        examples += [Example(text, [str(number)]) for text in texts if text.strip("*")]
    random.Random(0).shuffle(examples)
    return Set(entries, valid=examples[::2], test=examples[1::2])


def wikiqa(data: Path, split: str) -> dict[str, dict[str, bool]]:
    """Each question that has an answer, with its sentences and whether each is right."""
    pools: dict[str, dict[str, bool]] = defaultdict(dict)
    for line in gzip.decompress((data / f"wikiqa/WikiQA-{split}.txt.gz").read_bytes()).decode().split("\n"):
        if line:
            question, sentence, label = line.split("\t")
            pools[question][sentence] = pools[question].get(sentence, False) or label.strip() == "1"
    return {question: pool for question, pool in pools.items() if any(pool.values())}


def shipped(suffix: str) -> Set:
    """The project's own example, whose model-labelled questions serve as a validation split."""
    entries = read_entries(EXAMPLES / f"insurance-faq{suffix}.csv").entries
    return Set(entries, valid=read_examples(EXAMPLES / f"insurance-questions{suffix}.csv"))


def by_label(examples: Iterable[Example]) -> list[Entry]:
    phrasings = defaultdict(list)
    for example in examples:
        phrasings[example.ids[0]].append(example.question)
    return [Entry(id, questions) for id, questions in phrasings.items()]


SETS: dict[str, Callable[[Path], Set]] = {
    "insuranceqa": insuranceqa,
    "insuranceqa-zh": insuranceqa_zh,
    "stackfaq": stackfaq,
    "banking77": banking77,
    "clinc150": clinc150,
    "hint3": hint3,
}
