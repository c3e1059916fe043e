"""Keeps a database's password out of messages that quote an argument, as when an address is given in a file's place."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from typing import Any, TextIO, cast

_PASSWORD = re.compile(r"://[^:/]*:(.+)@|\bpassword\s*=\s*(.+)", re.I | re.S)


@contextmanager
def hidden_passwords(arguments: Sequence[str]) -> Iterator[None]:
    """Within it, standard error shows stars for any password in `arguments`."""
    given = {found[1] or found[2] for argument in arguments for found in _PASSWORD.finditer(argument)}
    # A message may quote a path, which folds slashes, or a repr, which escapes.
    forms = {form for each in given for form in (each, re.sub("/+", "/", each), repr(each)[1:-1])}
    with redirect_stderr(cast(TextIO, _Masked(sys.stderr, forms)) if forms else sys.stderr):
        yield


class _Masked:
    def __init__(self, stream: TextIO, passwords: set[str]) -> None:
        self._stream = stream
        any_of = "|".join(map(re.escape, sorted(passwords, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<=:)(?:{any_of})(?=@)|(?<==)\s*(?:{any_of})")

    def write(self, text: str) -> int:
        return self._stream.write(self._pattern.sub("***", text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
