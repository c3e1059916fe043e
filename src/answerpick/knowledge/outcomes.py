"""How the model in force does on examples, without flattering it on those that it learned from."""

from collections.abc import Sequence

import numpy as np

from answerpick.knowledge.asking import Answerer
from answerpick.knowledge.labels import with_twins
from answerpick.knowledge.lessons import Question
from answerpick.matching.learning import Outcomes
from answerpick.progress import Progress
from answerpick.records import Example
from answerpick.search.query import query_of
from answerpick.text.passages import question_parts


def fair_outcomes(answerer: Answerer, examples: Sequence[Example], progress: Progress) -> Outcomes:
    """An example that was learned from counts as it did when held out. One whose entries are gone is left out."""
    index = answerer.index
    place_of, _ = index.places(id for example in examples for id in example.ids)
    usable = [Example(e.question, ids) for e in examples if (ids := [i for i in e.ids if i in place_of]) or not e.ids]
    asked = Outcomes(np.zeros(len(usable), np.bool_), np.zeros(len(usable), np.float32))
    for place, example in enumerate(with_twins(index, usable, place_of)):
        for hit in answerer.ask(example.question, 1, index.alive).hits:
            asked.right[place], asked.confidence[place] = hit.id in example.ids, hit.confidence
        progress("Asking", place + 1, len(usable))
    if answerer.model is None:
        return asked
    keys = []
    for example in usable:
        asking, rest = question_parts(example.question)
        query = query_of((asking or rest or [""])[-1], None)
        keys.append(Question(query, tuple(place_of[id] for id in example.ids), "example").key(index))
    return answerer.model.lessons.recall(np.array(keys, np.uint64), asked)
