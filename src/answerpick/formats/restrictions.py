"""Other tools' marks for an answer that is not for every asker. Nothing here can enforce them."""

from collections.abc import Iterable

_CONTEXT_ONLY = "iscontextonly"


def is_mark(name: str) -> bool:
    """Whether a column or key holds Amazon Kendra's access list, or Azure QnA Maker's flag for a follow-up."""
    name = name.strip().casefold()
    return name.startswith("_acl_") or name in ("accesscontrollist", _CONTEXT_ONLY)


def reason(marks: Iterable[tuple[str, str]]) -> str:
    """Why a row must be left out, given the name and text of each of its marks. Empty if anyone may see it."""
    for name, text in marks:
        name, text = name.strip(), text.strip().casefold()
        if name.casefold() == _CONTEXT_ONLY:
            # Spreadsheets translate "true", so any other word counts as it.
            if text not in ("", "false", "0", "no"):
                return f'it only answers a follow-up ("{name}"), and would answer any question'
        elif text not in ("", "[]"):
            return f'it has an access list ("{name}"), and any asker would see it'
    return ""
