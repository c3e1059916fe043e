"""Features of every comment: its marks, and how its meaning stands to the question's and the other comments'."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from answerpick.candidates import Floats, Ints
from answerpick.matching import comments
from answerpick.matching.nets import Bags
from answerpick.matching.wording import MOST_CHARACTERS, Wording
from answerpick.posts import Thread
from answerpick.progress import Progress
from answerpick.runtime.encoder import Encoder
from answerpick.search.texts import encoded, units

NAMES = (
    *comments.NAMES,
    *("similarity", "similarity_gap", "thread_similarity", "to_previous", "agreement", "nearest_agreement"),
)
# Each comment is compared one by one with only this many before and after it.
_NEAR = 6

_CUES = {
    name: re.compile(pattern).findall
    for name, pattern in {
        "opens_with_yes": r"^\W*(?:\w+\W+){0,2}?(?:yes|yeah|yep|yup|ya|sure|of ?course|absolutely|definitely)\b"
        r"|^(?:是|可以|对|能|有)",
        "opens_with_no": r"^\W*(?:\w+\W+){0,1}?(?:no+|nope|not|never|unfortunately|sorry)\b(?! idea| sure)|^(?:不|没)",
        "yes": r"\b(?:yes|yeah|yep|yup|of ?course|absolutely|definitely)\b|当然|是的",
        "can": r"\b(?:(?:you|u) can|there (?:is|are)|it.?s possible|available|no problem)\b(?!.t| not?\b)|(?<!不)可以",
        "cannot": r"\b(?:can ?not|can.?t|won.?t|not (?:possible|allowed)|no (?:need|way)|impossible|don.?t think)\b"
        r"|不[能行可]",
        "negates": r"\b(?:no|not|never|none|dont)\b|n['’]t\b|[不没]",
        "doubts": r"not sure|n.?t know|no idea|\b(?:maybe|perhaps|might|depends?|if|ask|check)\b"
        r"|可能|不清楚|不知道|看情况",
    }.items()
}
STANCE_NAMES = (*_CUES, *NAMES)


@dataclass(frozen=True, slots=True)
class Described:
    values: Floats  # (comments, NAMES)
    owner: Ints  # (comments,) places among the threads
    texts: list[str]
    wordings: list[Wording]
    vectors: Floats  # (comments, width)
    questions: Floats  # (threads, width)

    def bags(self) -> Bags:
        """Each comment beside its question, for a learned stage."""
        asked = self.questions[self.owner]
        both = self.vectors * asked * np.float32(asked.shape[1] ** 0.5 / 2)
        return Bags.of(np.hstack([self.vectors, asked / 2, both]), (wording.grams() for wording in self.wordings))

    def for_stance(self, places: Ints) -> Floats:
        """(places, STANCE_NAMES)."""
        cues = [[len(find(self.texts[place].lower())) for find in _CUES.values()] for place in places]
        return np.hstack([np.log1p(np.array(cues, np.float32).reshape(-1, len(_CUES))), self.values[places]])


def describe(threads: Sequence[Thread], encoder: Encoder, progress: Progress) -> Described:
    """Every thread has at least one comment."""
    asked = [thread.question[:MOST_CHARACTERS] for thread in threads]
    texts = [comment.text[:MOST_CHARACTERS] for thread in threads for comment in thread.comments]
    questions, vectors = np.split(units(encoded(encoder.questions, asked + texts, progress)), [len(threads)])
    wordings, sizes = [Wording.of(text, encoder) for text in texts], [len(thread.comments) for thread in threads]
    values, start = [], 0
    for thread, question, vector, size in zip(threads, asked, questions, sizes, strict=True):
        own = slice(start, start := start + size)
        meaning = _meaning(vector, vectors[own], encoder.unrelated)
        values.append(np.hstack([comments.marks(thread, Wording.of(question, encoder), wordings[own]), meaning]))
    return Described(np.vstack(values), np.arange(len(threads)).repeat(sizes), texts, wordings, vectors, questions)


def around(odds: Floats, owner: Ints) -> Floats:
    """A stage's scores for each comment, then for the one before, the one after, and the rest of its thread."""
    same = (owner[1:] == owner[:-1])[:, None]
    before, after = np.pad(odds[:-1] * same, ((1, 0), (0, 0))), np.pad(odds[1:] * same, ((0, 1), (0, 0)))
    totals = np.column_stack([np.bincount(owner, column) for column in odds.T])
    return np.hstack([odds, before, after, (totals[owner] - odds) / np.bincount(owner)[owner, None]], dtype=np.float32)


def _meaning(question: Floats, vectors: Floats, unrelated: float) -> Floats:
    def rescaled(cosines: Floats) -> Floats:
        return (cosines - unrelated) / (1 - unrelated)

    count, similarity = len(vectors), rescaled(vectors @ question)
    values = np.zeros((count, 6), np.float32)
    values[:, 0], values[:, 1], values[:, 2] = similarity, similarity - similarity.max(), similarity.mean()
    for step in range(1, min(count, _NEAR + 1)):
        cosines = rescaled((vectors[step:] * vectors[:-step]).sum(axis=1))
        for side in (values[step:, 5], values[:-step, 5]):
            np.maximum(side, cosines, out=side)
        if step == 1:
            values[1:, 3], values[:, 4] = cosines, rescaled((vectors @ vectors.sum(axis=0) - 1) / (count - 1))
    return values
