"""Features of two questions. Each is the same in either order."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from answerpick.candidates import Flags, Floats, Ints
from answerpick.matching.nets import batches
from answerpick.matching.wording import MOST_CHARACTERS, Wording, overlap
from answerpick.runtime.encoder import Encoder
from answerpick.search.texts import units
from answerpick.search.vectors import Bytes
from answerpick.text import terms

NAMES = (
    *("similarity", "distance", "multilingual_similarity", "chinese_similarity"),
    *("words", "least_coverage", "most_coverage", "least_unmatched", "most_unmatched", "rarest_unmatched"),
    *("substitution", "same_words", "word_pairs", "grammar", "order", "same_opening", "same_ending", "asking"),
    *("negation", "one_number", "other_numbers", "one_name", "other_names", "shared_names"),
    *("shortest", "length_ratio", "multilingual", "chinese", "chinese_words"),
)

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NAME = re.compile(r"(?<=[^.?!] )[A-Z]\w+")
# A letter that names something, as in "Part B". Of the letters that are also words, only a capital counts.
_LETTER = re.compile(
    r"(?<=[^.?!] )[ADMST](?![\w'’.-])|(?<![A-Za-z'’.-])[B-CE-HJ-LN-QV-Zb-ce-hj-lo-qv-z](?![A-Za-z'’.-])"
)
_ASKING = frozenset(map(terms.term, ("how", "what", "when", "where", "who", "why", "which", *"怎哪何为多谁吗")))
# Words whose two sides cannot change places.
_DIRECTED = frozenset(map(terms.term, ("to", "into", "from", "than", "before", "after", "over", *"转到比换改")))
_SUBSTANCE_FREE = terms.NEGATION_TERMS | _DIRECTED


@dataclass(frozen=True, slots=True)
class _Question:
    wording: Wording
    key: int
    grammar: frozenset[int]
    numbers: frozenset[str]
    letters: frozenset[str]
    names: frozenset[str]
    starts: dict[int, str]  # of each word of substance, so that a variant spelling is not a different word
    chinese: bool

    @classmethod
    def of(cls, text: str, encoder: Encoder) -> "_Question":
        wording, start = Wording.of(text, encoder), text[:MOST_CHARACTERS]
        return cls(
            wording,
            terms.wording_of(text),
            frozenset(wording.sequence).difference(wording.content),
            frozenset(_NUMBER.findall(terms.normalise(start).replace(",", ""))),
            frozenset(map(str.lower, _LETTER.findall(start))),
            frozenset(map(str.lower, _names(start))),
            {term: word[:5] for term, word in zip(wording.sequence, wording.words, strict=True) if not term & 1},
            bool(terms.HAS_HAN(start)),
        )


_LONGEST_REMEMBERED = 400
_remembered = lru_cache(maxsize=2_000)(_Question.of)


@dataclass(frozen=True, slots=True)
class Described:
    values: Floats  # (pairs, NAMES)
    exact: Flags  # (pairs,) the same but for case and punctuation
    opposed: Flags  # (pairs,) alike but for a negation, number, letter, name or direction, which encoders hardly notice


def describe(texts: Sequence[str], vectors: Bytes, first: Ints, second: Ints, encoder: Encoder) -> Described:
    """The pairs are places among the texts and their vectors."""

    @lru_cache(maxsize=20_000)
    def question(place: int) -> _Question:
        text = texts[place]
        return (_remembered if len(text) <= _LONGEST_REMEMBERED else _Question.of)(text, encoder)

    values = np.zeros((len(first), len(NAMES) + 2), np.float32)
    # In this order a text's pairs come together, while its analysis is at hand.
    for some in batches(np.argsort(np.minimum(first, second), kind="stable")) if len(first) else ():
        pairs = zip(map(question, first[some].tolist()), map(question, second[some].tolist()), strict=True)
        values[some, 4:] = [_of_words(a, b, not encoder.latin_only) for a, b in pairs]
        cosines = (units(vectors[first[some]]) * units(vectors[second[some]])).sum(axis=1)
        values[some, 0] = (cosines - encoder.unrelated) / (1 - encoder.unrelated)
    values[:, 1] = np.sqrt(np.maximum(1 - values[:, 0], 0))
    values[:, 2:4] = values[:, :1] * values[:, [NAMES.index("multilingual"), NAMES.index("chinese")]]
    return Described(values[:, :-2], values[:, -2] > 0, values[:, -1] > 0)


def _of_words(a: _Question, b: _Question, multilingual: bool) -> tuple[float, ...]:
    x, y = a.wording, b.wording
    only = _unmatched(a, b), _unmatched(b, a)
    missing = sorted(map(sum, only))
    coverage = sorted([1 - sum(only[0]) / (x.total or 1), 1 - sum(only[1]) / (y.total or 1)])
    shared = x.shared(y)
    words, chinese = shared / (x.total + y.total - shared or 1), a.chinese or b.chinese
    names = [sum(name not in other.wording.words for name in one.names) for one, other in ((a, b), (b, a))]
    lengths = sorted([len(x.sequence), len(y.sequence)])
    other_numbers = bool(a.numbers - b.numbers and b.numbers - a.numbers)
    contrast = x.negated != y.negated or other_numbers or a.letters != b.letters or all(names)
    return (
        *(words, *coverage, math.log1p(missing[0]), math.log1p(missing[1]), max([0, *only[0], *only[1]])),
        *(all(only), not any(only), overlap(x.pairs, y.pairs), overlap(a.grammar, b.grammar), _disorder(x, y)),
        *(x.sequence[:1] == y.sequence[:1], x.sequence[-1:] == y.sequence[-1:]),
        _ASKING.intersection(x.sequence) != _ASKING.intersection(y.sequence),
        *(x.negated != y.negated, a.numbers != b.numbers and not other_numbers, other_numbers),
        *(any(names), all(names), bool(a.names & b.names)),
        *(math.log1p(lengths[0]) / 3, lengths[0] / (lengths[1] or 1), multilingual, chinese, chinese * words),
        a.key == b.key,
        not (x.words and y.words)  # An encoder takes all emoji for one unknown token.
        or (len(only[0]) + len(only[1]) <= 6 and (contrast or _is_reversed(x, y)) and _otherwise_alike(a, b)),
    )


def _names(text: str) -> list[str]:
    """Capitals mean nothing in a text that is set as a headline."""
    found = _NAME.findall(text)
    return found if 2 * len(found) <= text.count(" ") else []


def _unmatched(one: _Question, other: _Question) -> list[float]:
    content, theirs = one.wording.content, other.starts
    return [content[term] for term, start in one.starts.items() if term not in theirs and start not in theirs.values()]


def _disorder(x: Wording, y: Wording) -> float:
    """The share of the shared words that follow another word in one text and precede it in the other."""
    steps = 0
    for one, other in ((x, y), (y, x)):
        place_of = {term: place for place, term in enumerate(other.content)}
        places = [place_of[term] for term in one.content if term in place_of]
        steps += sum([earlier > later for earlier, later in pairwise(places)])
    return steps / max(2 * len(places) - 2, 1)


def _is_reversed(x: Wording, y: Wording) -> bool:
    """Whether words have changed sides, both ways, around a word such as "to"."""
    for pivot in _DIRECTED.intersection(x.sequence).intersection(y.sequence):
        (x_before, x_after), (y_before, y_after) = _sides(x, pivot), _sides(y, pivot)
        if (x_before - x_after) & (y_after - y_before) and (x_after - x_before) & (y_before - y_after):
            return True
    return False


def _sides(wording: Wording, pivot: int) -> tuple[set[int], set[int]]:
    """The nearest words of substance before and after the pivot's last place."""
    sequence = wording.sequence
    place = len(sequence) - sequence[::-1].index(pivot) - 1
    before, after = ([term for term in side if not term & 1] for side in (sequence[:place], sequence[place + 1 :]))
    return set(before[-2:]), set(after[:2])


def _otherwise_alike(a: _Question, b: _Question) -> bool:
    starts, marks = a.starts | b.starts, a.letters | b.letters | {name[:5] for name in a.names ^ b.names}
    differing = (a.starts.keys() ^ b.starts.keys()) - _SUBSTANCE_FREE
    others = [term for term in differing if starts[term] not in marks and not _NUMBER.search(starts[term])]
    return not others
