"""Rasa's retrieval intents: examples under `intent: faq/x`, and the answer under `utter_faq/x` in any of the files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from yaml import Node

from answerpick.errors import InputError
from answerpick.formats import files, rasafiles
from answerpick.formats.rows import Collector
from answerpick.formats.yamlfile import documents, fields, items, pairs, place, text

# [words](entity), [words]{"entity": ...} and [words][{"entity": ...}, ...]
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\{[^\[\]]*\}\])")
_NOT_RETRIEVAL = 'is not named like "faq/x", so only a story or a rule says when it applies'


@dataclass(frozen=True)
class _Item:
    """An intent with its examples, a response with its text, or something else with only a `name`."""

    source: Path
    place: str
    kind: str
    name: str
    texts: Sequence[str] = ()
    lost: Sequence[str] = ()


def read_entries(collectors: Mapping[Path, Collector]) -> None:
    """Read files or folders together. An entry goes to the collector of the first that has its intent."""
    found = [item for source in collectors for item in _read(source)]
    intents: dict[str, _Item] = {}
    responses: dict[str, _Item] = {}
    for item in found:
        first = {"intent": intents, "response": responses}.get(item.kind, {}).setdefault(item.name, item)
        if item.kind == "response" and first.texts != item.texts:
            raise InputError(
                f'{item.source}: {item.place} gives "utter_{item.name}" another text than {first.place} of '
                f"{first.source.name} does. Remove one."
            )
    answered = {name for name, response in responses.items() if name in intents and "/" in name and response.texts}
    if not answered:
        raise _nothing_joined(list(collectors), list(intents), list(responses))
    for item in found:
        collector = collectors[item.source]
        if reason := _reason(item, answered, intents):
            collector.skip(item.place, reason)
            continue
        for what in item.lost:
            collector.lose(what)
        if item.kind == "intent":
            owner = collectors[intents[item.name].source]
            owner.add(item.place, item.name, list(item.texts), responses[item.name].texts[0], {})
    for source, collector in collectors.items():
        if given := sum(responses[name].source == source != intents[name].source for name in answered):
            collector.notes.append(f"{source.name} gave the answers of {given:,} of the intents in other files.")


def _reason(item: _Item, answered: set[str], intents: Mapping[str, _Item]) -> str:
    """Why an item is no part of an entry, if it is not."""
    if item.kind not in ("intent", "response"):
        return f'the {item.kind} "{item.name[:80]}" is not an intent or a response'
    if item.name in answered:
        return ""
    name = f'"utter_{item.name}"' if item.kind == "response" else f'"{item.name}"'
    if "/" not in item.name:
        return f"{name} {_NOT_RETRIEVAL}"
    if item.kind == "intent":
        return f"{name} has no response with a text for every asker"
    return f"{name} has no text for every asker" if item.name in intents else f"{name} has no intent in these files"


def _nothing_joined(sources: Sequence[Path], intents: Sequence[str], responses: Sequence[str]) -> InputError:
    intent, response = (next((name for name in names if "/" in name), "") for names in (intents, responses))
    fix = "Import the file that has it in the same command, or give the project's folder"
    if intent:
        cause = f'no intent has its answer here, as "{intent}" would under "utter_{intent}". {fix}'
    elif response:
        cause = f'no response has its examples here, as "utter_{response}" would under "intent: {response}". {fix}'
    else:
        cause = 'YAML is read as Rasa data, and there is no intent named like "faq/x". Use a table, JSON or Markdown'
    return InputError(f"{', '.join(map(str, sources))}: {cause}.")


def _read(source: Path) -> Iterator[_Item]:
    for file in rasafiles.sources(source):
        of_file = "" if file == source else f" of {file.relative_to(source).as_posix()}"
        with files.named_in_errors(file):
            for document in documents(file):
                sections = fields(document)
                for node in items(sections.get("nlu")):
                    yield _Item(source, place(node) + of_file, *_intent(node))
                for key, node in pairs(sections.get("responses")):
                    name = text(key).removeprefix("utter_")
                    yield _Item(source, place(key) + of_file, "response", name, *_response(node))


def _intent(node: Node) -> tuple[str, str, list[str], list[str]]:
    given = fields(node)
    kind = next((kind for kind in ("intent", "synonym", "regex", "lookup") if kind in given), "item")
    lines = [
        line.strip().removeprefix("-").strip()
        for example in items(given.get("examples"))
        for line in (text(example) or text(fields(example).get("text"))).split("\n")
        if not line.lstrip().startswith("#")
    ]
    examples = [_ENTITY.sub(r"\1", line) for line in lines]
    lost = {"entity markup": examples != lines, "intents' metadata": "metadata" in given}
    return kind, text(given.get(kind)), examples, [what for what, is_lost in lost.items() if is_lost]


def _response(node: Node) -> tuple[list[str], list[str]]:
    """The first text that has no condition and is for every channel, if there is one."""
    variations = [fields(variation) or {"text": variation} for variation in items(node)]
    general = [each for each in variations if text(each.get("text")) and not each.keys() & {"condition", "channel"}]
    if not general:
        return [], []
    answer = text(general[0]["text"])
    lost = {
        "further variations of responses": len(variations) > 1,
        "buttons, images and custom payloads": general[0].keys() - {"text", "id"},
        "the filling of {slots}, which stay as written": re.search(r"\{\w+\}", answer),
    }
    return [answer], [what for what, is_lost in lost.items() if is_lost]
