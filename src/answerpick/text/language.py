"""Tells English entries from others, well enough to choose an encoder for a whole knowledge base."""

import re
from collections.abc import Mapping

from answerpick.records import Entry
from answerpick.text.words import ENGLISH_FUNCTION_WORDS, ONLY_ENGLISH

_LATIN_WORD = re.compile(r"[a-z\u00c0-\u024f\u1e00-\u1eff]+")
_OTHER_LETTER = re.compile(r"[^\W\d_\x00-\u02ff\u1e00-\u1eff]")
_SAMPLE = 400


def other_script_share(text: str) -> float:
    """How much of the text is outside the Latin alphabet, counting two such letters as one word."""
    if text.isascii():
        return 0.0
    other = len(_OTHER_LETTER.findall(text)) / 2
    return other / (other + len(_LATIN_WORD.findall(text.lower()))) if other else 0.0


def language_of(entry: Entry) -> str:
    """One of "english", "latin" (another language in that alphabet), "script" (another alphabet) and "unclear"."""
    samples = [text[:_SAMPLE] for text in (*entry.questions, entry.answer)]
    if any(other_script_share(sample) > 0.4 for sample in samples):
        return "script"
    words = _LATIN_WORD.findall(" ".join(samples[-10:]).lower())
    if not ONLY_ENGLISH.isdisjoint(words):
        return "english"
    grammar = sum(word in ENGLISH_FUNCTION_WORDS for word in words)
    return "latin" if len(words) >= 4 and grammar < len(words) / 4 else "unclear"


def is_english(counts: Mapping[str, int]) -> bool:
    """Whether an English encoder suits entries with these counts of `language_of`.

    Another alphabet is certain evidence, so one entry in 200 decides. English keywords can look like another
    language, so that needs a third of the entries.
    """
    total = sum(counts.values())
    return counts.get("script", 0) * 200 < max(total, 1) and counts.get("latin", 0) * 3 < max(total, 1)
