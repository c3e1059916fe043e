"""`.qna`, the Markdown form of an Azure QnA Maker knowledge base."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import files, qnamaker
from answerpick.formats.layout import fold
from answerpick.formats.rows import Collector

_FENCE = "```"
_QUESTION = re.compile(r"#+\s*\?(.*)")
_ID = re.compile(r"""(?i)<a\s+id\s*=\s*["']([^"']*)["']\s*>\s*</a>""")
_SOURCE = re.compile(r">\s*!#\s*@qna\.pair\.source\s*=(.*)")
_LIST_TITLE = re.compile(r"(?i)\*+\s*(filters|prompts)\s*:?\*+:?")
_ITEM = re.compile(r"[-*+](.*)")
_LINK = re.compile(r"\[[^\]]*\]\((.*)\)(\s*`?context-only`?)?", re.IGNORECASE)
_REFERENCE = "a reference to another file, which is not followed"


@dataclass
class _Pair:
    line: int = 0
    id: str = ""
    questions: list[str] = field(default_factory=list)
    answer: str | None = None
    filters: list[tuple[str, str]] = field(default_factory=list)


def read_entries(path: Path, collector: Collector) -> None:
    """Collect the file's pairs. One that a prompt marks `context-only` is withheld."""
    pairs, follow_ups = _parse(files.read_document(path).split("\n"), collector)
    targets: dict[str, _Pair] = {}
    for pair in pairs:
        for name in (pair.id, *(f"?{question}" for question in pair.questions)):
            targets.setdefault(_target(name), pair)
    for name, number in follow_ups.items():
        if _target(name) not in targets:
            raise InputError(
                f'line {number} marks "{name[:80]}" as context-only, but no pair in this file has that id or question. '
                "Correct the link or remove it."
            )
    restricted = {targets[_target(name)].line for name in follow_ups}
    for pair in pairs:
        place, answer = f"line {pair.line}", pair.answer or ""
        marks = [("IsContextOnly", str(pair.line in restricted))]
        if collector.withholds(place, pair.id, [*pair.questions, answer], marks):
            continue
        if pair.answer is None:
            collector.skip(place, f"no answer between {_FENCE} lines")
        else:
            collector.add(place, pair.id, pair.questions, answer, qnamaker.as_metadata(pair.filters))


def _parse(lines: list[str], collector: Collector) -> tuple[list[_Pair], dict[str, int]]:
    """The pairs, and the targets of context-only prompts, each with its line."""
    pairs: list[_Pair] = []
    follow_ups: dict[str, int] = {}
    pair, coming = _Pair(), _Pair()  # An id and a source stand above their pair's question.
    listing, number = "", 0
    while number < len(lines):
        line, number = lines[number].strip().lstrip("\ufeff"), number + 1
        item = found[1].strip() if (found := _ITEM.match(line)) else ""
        link = _LINK.fullmatch(item or line)
        if found := _QUESTION.match(line):
            pair, coming, listing = coming, _Pair(), "questions"
            pair.line, pair.questions = number, [found[1].strip()]
            pairs.append(pair)
        elif found := _ID.fullmatch(line):
            coming.id = found[1].strip()
        elif found := _SOURCE.match(line):
            coming.filters.append(("Source", found[1]))
        elif not line or line.startswith(">"):
            continue
        elif found := _LIST_TITLE.fullmatch(line):
            listing = found[1].lower()
        elif line.startswith(_FENCE) and pair.line and pair.answer is None:
            pair.answer, number = _answer(lines, number - 1)
            listing = ""
        elif link and (listing == "prompts" or link[2]) and link[1].strip().startswith("#"):
            collector.lose(qnamaker.PROMPTS)
            if link[2]:
                follow_ups.setdefault(link[1].strip()[1:], number)
        elif link:
            collector.skip(f"line {number}", _REFERENCE)
        elif "context-only" in line.lower() and listing == "prompts":
            raise InputError(f"line {number} is not a prompt like - [text](#id) `context-only`. Correct or remove it.")
        elif item and listing == "questions":
            pair.questions.append(item)
        elif listing == "filters" and "=" in item:
            key, _, value = item.partition("=")
            pair.filters.append((key, value))
        else:
            collector.skip(f"line {number}", "not part of a question and its answer")
            listing = "" if line.startswith("$") else listing  # What follows a "$" line is a list of synonyms.
    return pairs, follow_ups


def _answer(lines: list[str], start: int) -> tuple[str, int]:
    """The text in the fence that opens at `start`, and the position after it. It may hold fenced code of its own."""
    first = lines[start].strip()
    if first.endswith(_FENCE) and first.strip("`"):
        return first.strip("`").strip(), start + 1
    end, fences = start, 0
    for position in range(start + 1, len(lines)):
        line = lines[position].strip()
        if _QUESTION.match(line):
            break
        if line.startswith(_FENCE) != line.endswith(_FENCE) or (line.startswith(_FENCE) and not line.strip("`")):
            end, fences = position, fences + 1
    if fences % 2 == 0:
        raise InputError(f"the answer that starts on line {start + 1} has no end. Close it with a line of {_FENCE}.")
    beside = first.lstrip("`").strip()
    body = textwrap.dedent("\n".join([*lines[start + 1 : end], lines[end].rstrip().rstrip("`")]))
    text = body if beside.lower() in ("", "markdown", "md", "text") else f"{beside}\n{body}"
    return re.sub(r"(?m)^\\#", "#", text).replace("\\`", "`").strip(), end + 1


def _target(name: str) -> str:
    return fold(name).rstrip("?")
