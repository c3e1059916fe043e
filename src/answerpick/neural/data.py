"""What answer selection trains on: answers, and questions that name theirs."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from answerpick import formats
from answerpick.errors import InputError
from answerpick.formats import flattened, insuranceqa
from answerpick.records import Entry, Example
from answerpick.store import Store

_VALID_SHARE, _MOST_VALID = 0.15, 2_000


class Labelled(NamedTuple):
    question: str
    right: tuple[int, ...]  # places among the answers


@dataclass(frozen=True, slots=True)
class Corpus:
    answers: Sequence[str]
    train: Sequence[Labelled]
    valid: Sequence[Labelled]

    @classmethod
    def of(
        cls, entries: Sequence[Entry], examples: Sequence[Example] = (), valid: Sequence[Example] = (), seed: int = 0
    ) -> "Corpus":
        """Phrasings train beside the examples. An entry with no answer is stood for by its first phrasing.

        With no `valid` examples, some questions are set aside.
        """
        texts = [entry.answer if entry.answer.strip() else entry.questions[0] for entry in entries]
        answers = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        place_of = {entry.id: answers[text] for entry, text in zip(entries, texts, strict=True)}
        if unknown := sorted({id for example in (*examples, *valid) for id in example.ids} - place_of.keys()):
            raise InputError(f"The examples name {len(unknown):,} ids that no entry has: {', '.join(unknown[:10])}.")

        def grouped(pairs: list[tuple[str, int]]) -> list[Labelled]:
            right: dict[str, set[int]] = {}
            for question, answer in pairs:
                right.setdefault(question, set()).add(answer)
            return [Labelled(question, tuple(sorted(places))) for question, places in right.items() if question.strip()]

        phrasings = [
            (q, answers[text]) for entry, text in zip(entries, texts, strict=True) for q in entry.questions if q != text
        ]
        train = grouped(phrasings + [(each.question, place_of[id]) for each in examples for id in each.ids])
        kept = grouped([(each.question, place_of[id]) for each in valid for id in each.ids])
        if len(train) < 2 or len({answer for each in train for answer in each.right}) < 2:
            raise InputError(
                "The data has no usable pairs. Training needs questions with their right answers, and at least two "
                "different answers: entries with both a question and an answer, or --examples."
            )
        if not kept:
            random.Random(seed).shuffle(train)
            count = min(max(round(len(train) * _VALID_SHARE), 1), _MOST_VALID)
            kept, train = train[:count], train[count:]
        return cls(list(answers), train, kept)


def load_corpus(path: Path, examples: Path | None = None, seed: int = 0) -> Corpus:
    """From an InsuranceQA folder, its flattened form, a file of entries or a knowledge base, and any examples."""
    labelled, valid = formats.read_examples(examples) if examples else [], []
    if flattened.holds_pairs(path):
        entries, own = flattened.read(path)
        labelled += own
    elif formats.is_readable(path):
        entries = list(formats.read_entries(path).entries)
        if path.is_dir():
            labelled += insuranceqa.read_split(path, "train")
            valid = insuranceqa.read_split(path, "valid") or insuranceqa.read_split(path, "dev")
    else:
        store = Store(path, create=False)
        entries = [stored.entry for stored in store.entries()]
        store.database.close()
    return Corpus.of(entries, labelled, valid, seed)
