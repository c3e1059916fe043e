"""Where a knowledge base is: a file, memory, or a schema of a PostgreSQL database. No password is ever shown."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from answerpick.errors import InputError

MEMORY = ":memory:"
_DEFAULT_SCHEMA = "answerpick"
# A `Path` made from a URL keeps only one of its slashes.
_LIKE_AN_ADDRESS = re.compile(r"://|^[\w+]{2,}:/.*@|^postgres(ql)?:|\bpassword\s*=", re.I)
_HOST = r"(?:[\w.%-]*|\[[\w:.%]+\])(?::\d*)?"
# Strict, because libpq reads the rest of a password with a bare @ or / as a host or database, and quotes it in errors.
_URL = re.compile(
    rf"(?P<base>postgres(?:ql)?://(?:(?P<user>[^:@/?]*)(?::[^@/?]*)?@)?(?P<place>{_HOST}(?:,{_HOST})*(?:/[^:@/?]*)?))"
    r"(?:\?(?P<query>[^@]*))?"
)
_SHOWN_PARAMETERS = ("host", "hostaddr", "port", "dbname", "user", "service", "schema")


@dataclass(frozen=True, slots=True)
class Address:
    """A knowledge base in PostgreSQL. `url` is for libpq alone; everything else uses `str`."""

    url: str = field(repr=False)
    schema: str
    shown: str

    def __str__(self) -> str:
        return self.shown


Location = Path | Address | None
"""None is memory."""


def is_address(given: str | os.PathLike[str]) -> bool:
    """Whether this is meant as a database's address, well formed or not."""
    return bool(_LIKE_AN_ADDRESS.search(os.fspath(given)))


def locate(given: str | os.PathLike[str]) -> Location:
    if not is_address(given):
        return None if given == MEMORY else Path(given)
    if not (url := _URL.fullmatch(os.fspath(given))):
        raise malformed()
    parameters = [item.partition("=") for item in (url["query"] or "").split("&") if item]
    schema = next((unquote(value) for name, _, value in parameters if name == "schema"), _DEFAULT_SCHEMA)
    if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", schema):
        raise InputError("The schema's name must be at most 63 small letters, digits and underscores.")
    passed = "&".join("".join(item) for item in parameters if item[0] != "schema")
    shown = "&".join("".join(item) for item in parameters if item[0] in _SHOWN_PARAMETERS)
    user = f"{url['user']}@" if url["user"] else ""
    return Address(
        url["base"] + (passed and f"?{passed}"), schema, f"postgresql://{user}{url['place']}" + (shown and f"?{shown}")
    )


def malformed() -> InputError:
    """It quotes nothing, since any part of a malformed address may be the password."""
    return InputError(
        "The database's address cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with signs "
        "in the password percent-encoded (@ as %40, / as %2F), or leave the password out and set PGPASSWORD."
    )
