"""A Markdown document cut at its headings, whether they are written as Markdown, as HTML or as a line in bold."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from answerpick.errors import InputError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

BELOW_ALL = 7
"""The level of a `<summary>`, and of a line in bold."""

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_MARKUP = re.compile(
    r"`[^`\n]+`|\\."
    r"|(?P<comment><!--.*?(?:-->|\Z))"
    r"|<(?P<tag>h[1-6]|summary)(?:\s[^<>]{0,500})?>(?P<inner>(?:(?!<(?P=tag)).){0,2000}?)</(?P=tag)>"
    # Headings that a parser misses: with no space after the signs, or straight after a line of HTML.
    r"|^(?P<signs>\#{2,6}(?!\#)|\#(?=[^\n#][^\n]*[?？][ \t]*$))(?P<loose>[^\n]*)"
    r"|^(?P<bold>\*\*[^\n*]+[?？]\*\*|__[^\n_]+[?？]__)[ \t]*$",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_FORMATTING = re.compile(r"(?i)</?(?:a|b|br|code|em|h[1-6]|i|img|kbd|small|span|strong|su[bp]|u)(?:\s[^<>]*)?/?>")
_DRAWN = re.compile(r"[\\`*_\[<&]")


@dataclass
class Part:
    """A heading, and the text from it to the next. `source` is the heading as written."""

    line: int
    level: int
    title: str = ""
    source: str = ""
    is_bold: bool = False
    text: str = ""
    comments: list[str] = field(default_factory=list)


@dataclass
class Outline:
    """The first part is what stands above any heading. `links` has each link definition by its folded label."""

    parts: list[Part]
    links: dict[str, str]


def of(text: str) -> Outline:
    """Comments and link definitions are taken out of the parts' text. Nothing inside code counts as either."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    environment: dict[str, Any] = {}
    tokens = parser(inline=False).parse(text, environment)
    cuts: list[tuple[int, int, Part | str]] = []  # Where something stands, and the heading or comment that it is.
    prose, position = [], 0
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        start, end = (starts[line] for line in token.map or (0, 0))
        if token.type == "heading_open" and token.level == 0 and following and _is_heading(token):
            title, comments = _without_comments(following.content)
            cuts.append((start, end, Part(0, int(token.tag[1]), plain(title), text[start:end], comments=comments)))
        elif token.type == "fence":
            _check_closed(token)
        elif token.type != "code_block":
            continue
        prose += [text[position:start], "\0" * (end - start - 1) + "\n"]
        position = end
    cuts += _markup("".join(prose) + text[position:], text)
    links = {}
    for label, link in environment.get("references", {}).items():
        start, end = (starts[line] for line in link["map"])
        links[label.casefold()] = text[start:end].strip()
        cuts.append((start, end, ""))
    return Outline(_parts(text, sorted(cuts, key=lambda cut: cut[0])), links)


def plain(markdown: str) -> str:
    """One line's words, without emphasis, links and anchors."""
    markdown = re.sub(r"(?<!\\)\{#[\w-]+\}\s*$", "", markdown)
    # Inline parsing is slow on contrived text, and no real heading is this long.
    if len(markdown) < 4_000 and _DRAWN.search(markdown):
        markdown = "".join(map(_words, parser(inline=True).parseInline(markdown)[0].children or ()))
    return " ".join(markdown.split())


@cache
def parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark") if inline else MarkdownIt("commonmark").disable("inline")


def _words(token: "Token") -> str:
    if token.type.endswith("break"):
        return " "
    return "" if token.type == "html_inline" and _FORMATTING.fullmatch(token.content) else token.content


def _is_heading(token: "Token") -> bool:
    """A rule typed straight below a paragraph of several lines is meant as a rule."""
    return token.map is not None and token.map[1] - token.map[0] <= 2


def _without_comments(title: str) -> tuple[str, list[str]]:
    comments = [found[0] for found in _MARKUP.finditer(title) if found["comment"] and found[0].endswith("-->")]
    for comment in comments:
        title = title.replace(comment, "")
    return title, comments


def _check_closed(fence: "Token") -> None:
    start, end = fence.map or (0, 0)
    is_open = end - start - 1 == len(fence.content.removesuffix("\n").split("\n"))
    if is_open and re.search(r"(?m)^(#{2,6} |<h[1-6]|# .*[?？]$)", fence.content):
        raise InputError(
            f"the code that starts on line {start + 1} has no end. Close it with a line of {fence.markup}."
        )


def _markup(prose: str, text: str) -> list[tuple[int, int, Part | str]]:
    """The comments and further headings in `prose`, which is `text` with its code and known headings blotted out."""
    cuts: list[tuple[int, int, Part | str]] = []
    for found in _MARKUP.finditer(prose):
        source = text[found.start() : found.end()]
        if found["comment"]:
            if not found[0].endswith("-->"):
                line = text.count("\n", 0, found.start()) + 1
                raise InputError(f"the comment that starts on line {line} has no end. Close it with -->.")
            cuts.append((*found.span(), source))
        elif found["tag"]:
            level = BELOW_ALL if found["tag"].lower() == "summary" else int(found["tag"][1])
            inner = text[found.start("inner") : found.end("inner")]
            cuts.append((*found.span(), Part(0, level, plain(inner), source)))
        elif found["signs"]:
            cuts.append((*found.span(), Part(0, len(found["signs"]), plain(found["loose"]), source)))
        elif found["bold"]:
            cuts.append((*found.span(), Part(0, BELOW_ALL, plain(found["bold"][2:-2]), source, is_bold=True)))
    return cuts


def _parts(text: str, cuts: list[tuple[int, int, Part | str]]) -> list[Part]:
    parts, pieces, position, counted = [Part(1, 0)], [], 0, 0
    for start, end, what in cuts:
        if start < position:
            position = max(position, end)
            continue
        pieces.append(text[position:start])
        position = end
        if isinstance(what, Part):
            what.line = parts[-1].line + text.count("\n", counted, start)
            parts[-1].text, pieces, counted = "".join(pieces), [], start
            parts.append(what)
        elif what:
            parts[-1].comments.append(what)
    parts[-1].text = "".join(pieces) + text[position:]
    return parts
