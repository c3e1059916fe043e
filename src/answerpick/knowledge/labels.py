"""Checks examples, and ties their ids to the index."""

from collections import defaultdict
from collections.abc import Iterable

from answerpick.errors import InputError
from answerpick.knowledge.asking import MAX_QUESTION
from answerpick.records import Example, checked_text
from answerpick.search.index import Index


def checked_examples(examples: Iterable[Example]) -> list[Example]:
    given = [examples] if isinstance(examples, str) or not isinstance(examples, Iterable) else list(examples)
    for number, example in enumerate(given, 1):
        if not isinstance(example, Example):
            raise InputError("Give a list of Example records. answerpick.formats.read_examples reads them from a file.")
        checked_text(example.question, f"Example {number:,}", MAX_QUESTION)
    return given


def with_twins(index: Index, examples: list[Example], place_of: dict[str, int]) -> list[Example]:
    """An entry with the same answer as a right one is right too."""
    keys = index.answer_keys.tolist()
    wanted, twins = {keys[place] for place in place_of.values()}, defaultdict(list)
    for place in index.live_entries.nonzero()[0].tolist():
        if keys[place] in wanted:
            twins[keys[place]].append(index.record(place).id)
    return [Example(e.question, [*e.ids, *(t for id in e.ids for t in twins[keys[place_of[id]]])]) for e in examples]
