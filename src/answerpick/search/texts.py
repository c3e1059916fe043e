"""Vectors for texts that no knowledge base holds, in the form that the index keeps them."""

from collections.abc import Callable, Sequence

import numpy as np

from answerpick.candidates import Floats
from answerpick.progress import Progress, silent
from answerpick.search.vectors import Bytes, quantise, scales

_AT_ONCE = 1_024


def encoded(encode: Callable[[Sequence[str]], Floats], texts: Sequence[str], progress: Progress = silent) -> Bytes:
    """The quantised vectors of at least one text. Each different text is encoded once."""
    place_of = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    distinct, parts = list(place_of), []
    for start in range(0, len(distinct), _AT_ONCE):
        parts.append(quantise(encode(distinct[start : start + _AT_ONCE])))
        progress("Encoding", min(start + _AT_ONCE, len(distinct)), len(distinct))
    return np.concatenate(parts)[[place_of[text] for text in texts]]


def units(vectors: Bytes) -> Floats:
    return vectors * scales(vectors)[..., None]
