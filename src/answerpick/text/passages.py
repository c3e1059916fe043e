"""Cuts long text into parts that an encoder reads whole.

Sizes are in bytes of UTF-8, because a token is about four and a half of them in both English and Chinese.
"""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from answerpick.text.terms import normalise, words
from answerpick.text.words import FUNCTION_WORDS

_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？\n])")
_PIECE = re.compile(r"\S{1,40}\s*|\s+")
_ASKS = re.compile(
    r"[?？吗呢]\W*$|^\W*(?:how|what|when|where|which|who|why|can|could|do|does|is|are|will)\b|请问|怎[么样]|如何", re.I
)
_SHORT_QUESTION = 320
_QUESTION_PART = 240


def passages(text: str, limit: int) -> list[str]:
    """The text in parts of like size, none above `limit` bytes, cut between sentences where possible."""
    size = _size(text)
    if size <= limit:
        return [text] if text.strip() else []
    target = size / math.ceil(size / limit)
    parts, filled = [""], 0
    for piece in _pieces(text, limit):
        length = _size(piece)
        if filled >= target or filled + length > limit:
            parts.append("")
            filled = 0
        parts[-1] += piece
        filled += length
    return [part.strip() for part in parts if part.strip()]


def question_parts(message: str) -> tuple[list[str], list[str]]:
    """Split a message into the parts that ask something, and the rest. A short message is one part that asks."""
    if _size(message) <= _SHORT_QUESTION:
        return [message], []
    # A lone line break is usually an email's wrapping, not a sentence's end.
    unwrapped = re.sub(r"(?<=\S)[ \r]*\n(?=\S)", " ", message)
    sentences = [part for sentence in _SENTENCE_END.split(unwrapped) for part in passages(sentence, _SHORT_QUESTION)]
    asking = []
    for before, sentence in pairwise(["", *sentences]):
        if _ASKS.search(sentence):
            # "Can you help?" asks about the sentence before it.
            vague = sum(word not in FUNCTION_WORDS for word in words(normalise(sentence))) < 2
            asking += [sentence.strip(), before.strip()] if vague and before else [sentence.strip()]
    rest = passages(" ".join(message.split()), _QUESTION_PART) + [sentence.strip() for sentence in sentences[-3:]]
    return list(dict.fromkeys(asking)), [part for part in dict.fromkeys(rest) if part not in asking]


def _pieces(text: str, limit: int) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(text):
        yield from [sentence] if _size(sentence) <= limit else _PIECE.findall(sentence)


def _size(text: str) -> int:
    return len(text.encode())
