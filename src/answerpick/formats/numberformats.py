"""What a spreadsheet's number format adds to the meaning: a per cent sign, a currency, a unit, leading zeros."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from answerpick.formats.rows import as_text

_TOKEN = re.compile(
    r'(?P<digits>[#0?][#0?,]*(?:\.[#0?,]*)?)|"(?P<quoted>[^"]*)"|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\\(?P<escaped>.)'
    r"|\[[^\]]*\]|[_*].|(?P<sign>.)"
)


class NumberFormat(NamedTuple):
    before: str
    digits: str
    after: str
    is_share: bool

    def shown(self, value: float) -> str:
        """The number as its cell shows it, but never rounded."""
        number = Decimal(as_text(abs(value))).scaleb(2 if self.is_share else 0)
        least_whole, _, least_decimals = self.digits.partition(".")
        whole, _, decimals = format(number, ",f" if "," in least_whole else "f").partition(".")
        decimals = decimals.rstrip("0").ljust(least_decimals.count("0"), "0")
        digits = whole.zfill(least_whole.count("0")) + (decimals and "." + decimals)
        return ("-" * (value < 0) + self.before + digits + self.after).strip()


@lru_cache(maxsize=256)
def parse(code: str) -> NumberFormat | None:
    """None for a format that adds nothing to the number, or that is not text around one run of digits."""
    texts, digits, is_share = [""], [], False
    for token in _TOKEN.finditer(code[:255]):
        if (sign := token["sign"] or "") == ";":
            break
        if sign.isascii() and (sign.isalpha() or sign in ("/", "@")):  # A date, an exponent, a fraction, or text.
            return None
        if token["digits"]:
            digits.append(token["digits"])
            texts.append("")
        elif token.lastgroup:
            texts[-1] += token[token.lastgroup]
            is_share = is_share or sign == "%"
    # A comma after the digits divides by a thousand.
    if len(digits) != 1 or digits[0].endswith(","):
        return None
    adds_something = "".join(texts).strip() or digits[0].startswith("00")
    return NumberFormat(texts[0], digits[0], texts[1], is_share) if adds_something else None
