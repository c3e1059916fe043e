"""Turns a question into a `Query`."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from answerpick.candidates import Floats, Query
from answerpick.runtime.encoder import Encoder
from answerpick.text import terms
from answerpick.text.language import other_script_share


def analyse(texts: Sequence[str], encoder: Encoder | None) -> list[Query]:
    readable = [text for text in texts if encoder and can_encode(encoder, text)]
    vectors = dict(zip(readable, encoder.questions(readable), strict=True)) if encoder else {}
    return [query_of(text, vectors.get(text)) for text in texts]


def can_encode(encoder: Encoder, text: str) -> bool:
    return not (encoder.latin_only and other_script_share(text) > 0.5)


def query_of(text: str, vector: Floats | None) -> Query:
    normalised = terms.normalise(text)
    sequence = terms.terms(normalised)
    place = {term: index for index, term in enumerate(sorted(set(sequence)))}
    words = np.array(list(place), np.uint32)
    first, second = np.array(sorted(set(pairwise(map(place.get, sequence)))), np.intp).reshape(-1, 2).T
    pair_at = np.full((len(words), len(words)), -1)
    pair_at[first, second] = np.arange(len(words), len(words) + len(first))
    return Query(
        text=text,
        terms=np.concatenate([words, terms.pairs(words[first], words[second])]),
        words=len(words),
        pair_at=pair_at,
        form=np.array([1, *(sum(sequence[:n]) * 7 % 2**32 for n in (1, 2)), *(t for t in place if t & 1)], np.uint32),
        wording=terms.wording(normalised),
        negated=not terms.NEGATION_TERMS.isdisjoint(place),
        chinese=bool(terms.HAS_HAN(text)),
        vector=vector,
    )
