"""HTML as the plain text that a reader of the page would see."""

import re
from collections import Counter
from typing import Any

from answerpick.errors import InputError

_BLOCKS = (
    *("p", "div", "section", "article", "blockquote", "pre", "ul", "ol", "dl", "table", "hr"),
    *(f"h{level}" for level in range(1, 7)),
)
_LINES = ("br", "li", "tr", "dt", "dd")
# Stand-ins from the private use area, so that only the page's own white space is collapsed.
_PARAGRAPH, _LINE, _SPACE = "\U000f0000", "\U000f0001", "\U000f0002"
_NOT_TEXT = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U000effff]")


def html_text(html: str) -> str:
    """Paragraphs, list items and preformatted code keep their lines, and a link keeps its address."""
    from lxml import etree

    root = parsed(html)
    etree.strip_elements(root, "script", "style", etree.Comment, with_tail=False)
    for element in root.iter("pre"):
        code = _inner(element).strip("\n").expandtabs(4)
        element.clear(keep_tail=True)
        element.text = code.replace(" ", _SPACE).replace("\n", _LINE)
    numbers: Counter[Any] = Counter()
    for element in root.iter():
        before, after = "", ""
        if element.tag in _BLOCKS:
            before = after = _PARAGRAPH
        elif element.tag in _LINES:
            before = _LINE
            if element.tag == "li":
                numbers[parent := element.getparent()] += 1
                before += f"{numbers[parent]}. " if parent.tag == "ol" else "- "
        elif element.tag in ("td", "th"):
            after = " "
        elif element.tag == "a" and re.match("https?://|mailto:", address := element.get("href", "")):
            after = "" if address.removeprefix("mailto:").rstrip("/") in _inner(element) else f" ({address})"
        element.text, element.tail = before + (element.text or ""), after + (element.tail or "")
    text = " ".join(_inner(root).split())
    text = re.sub(f"({_LINE}(?:-|\\d+\\.) )[ {_PARAGRAPH}]+", r"\1", text)
    text = re.sub(f"[ {_LINE}{_PARAGRAPH}]+", _gap, text)
    return text.replace(_SPACE, " ").strip()


def parsed(html: str) -> Any:
    """The root element of a page or a fragment."""
    from lxml import etree

    parser = etree.HTMLParser(huge_tree=True)
    root = etree.HTML("<body>" + _NOT_TEXT.sub("", html), parser)
    # The parser stops without a word where it meets its own limit.
    if any(error.type_name in ("ERR_RESOURCE_LIMIT", "ERR_INTERNAL_ERROR") for error in parser.error_log):
        raise InputError("the HTML is nested too deeply; the limit is 2,048 levels. Simplify it.")
    return root


def _inner(element: Any) -> str:
    return "".join(element.itertext())


def _gap(match: re.Match[str]) -> str:
    return "\n\n" if _PARAGRAPH in match[0] else "\n" * min(match[0].count(_LINE), 2) or " "
