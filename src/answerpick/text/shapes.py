"""The outward marks of a text, which its terms lose: what shows that it gives a date, an amount, a name or a yes."""

import re

_MARKS = [
    re.compile(pattern).search
    for pattern in (
        r"\d",
        r"\b(?:1\d|20)\d\d\b",
        r"\b(?:Jan|Febr)uary|March|April|June|July|August|(?:Septem|Octo|Novem|Decem)ber|\d月",
        r"[$£€¥%元]",
        r"\d[,.]\d",
        r"[a-z,] [A-Z][a-z]+ [A-Z]",
        r"[(（]",
        r"[?？]",
        r"[.!。！]\W*$",
        r"^\W*(?:[Yy]es\b|[Nn]o\b|是的|不)",
        r"^(?:It|He|She|They|This|These|His|Her|Its|Their|However|In|On)\b",
        r"\b(?:is|was|are|were) (?:an?|the)\b|是一",
        r"\b(?:because|since|due to)\b|因为",
        r"\b(?:also|other|however)\b",
        r"\b(?:I|[Mm]y|me)\b|我",
    )
]
SHAPE_BITS = len(_MARKS)
_READ = 240


def shape(text: str) -> int:
    """A bit for each mark that the text's start and end have."""
    sample = text if len(text) <= _READ else text[: _READ - 8] + text[-8:]
    return sum(1 << bit for bit, found in enumerate(_MARKS) if found(sample))
