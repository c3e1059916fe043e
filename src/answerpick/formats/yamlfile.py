"""YAML as nodes that know their lines. Every scalar stays text, so `no` and `007` are not converted."""

from pathlib import Path

import yaml

from answerpick.errors import InputError
from answerpick.formats import files, limits

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def documents(path: Path) -> list[yaml.Node]:
    text = files.read_document(path)
    try:
        _check_limits(text)
        return list(yaml.compose_all(text, _LOADER))
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", getattr(error, "reason", ""))
        where = f"line {mark.line + 1}" if mark else "this"
        if "nesting depth" in problem:  # The scanner looks ahead, and may meet its own limit before ours.
            limits.check_depth(limits.MAX_DEPTH + 1, where)
        raise InputError(f"{where} is not valid YAML ({problem}). Check the indentation and the quotes.") from None


def pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    """A mapping's keys and values, repeated keys included. Any other node has none."""
    return node.value if isinstance(node, yaml.MappingNode) else []


def fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    """A mapping's values by their keys in lower case."""
    found: dict[str, yaml.Node] = {}
    for key, value in pairs(node):
        if found.setdefault(text(key).lower(), value) is not value:
            raise InputError(f'{place(key)} repeats the key "{text(key)[:40]}". Remove one.')
    return found


def items(node: yaml.Node | None) -> list[yaml.Node]:
    """A list's items. A lone value counts as a list of one."""
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    return [node] if node is not None and (pairs(node) or text(node)) else []


def text(node: yaml.Node | None) -> str:
    """A scalar's text, trimmed. Any other node, and null, has none."""
    return node.value.strip() if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null") else ""


def place(node: yaml.Node) -> str:
    return f"line {node.start_mark.line + 1}"


def _check_limits(text: str) -> None:
    """Building nodes recurses, and an alias stands for all that its anchor does, so the events are counted first."""
    size = 0
    opened: list[tuple[str | None, int]] = []
    anchors: dict[str | None, int] = {}
    for count, event in enumerate(yaml.parse(text, _LOADER)):
        if isinstance(event, yaml.AliasEvent):
            size += anchors.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
            limits.check_depth(len(opened), f"line {event.start_mark.line + 1}" if event.start_mark else "it")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchors[anchor] = size - before
        limits.check_rows(count, "values")
        limits.check_size(size, "the text, with its aliases written out,", document=True)
