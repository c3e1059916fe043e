"""Who may do what. Every path has a door, and one that is not listed here is for editors."""

import hmac
import ipaddress
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from answerpick.errors import InputError
from answerpick.records import Filter
from answerpick.server.private import Keys
from answerpick.server.refusals import Refusal
from answerpick.server.settings import ASKERS_TOP, EDITORS_TOP, MAX_BODY, MAX_UPLOAD, Settings

ASK_PATH, AZURE_PATH = "/v1/ask", "/language/:query-knowledgebases"
_FORWARDED = frozenset({b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"})


@dataclass(frozen=True, slots=True, eq=False)
class Door:
    """Who comes in, with how large a body, and how many at once.

    "askers" are "trusted" callers, and anyone at all where the knowledge base is public. The trusted have a key, or are
    on this machine.
    """

    admits: Literal["anyone", "askers", "trusted", "editors"]
    most_bytes: int
    most_in_hand: int


_OPEN = Door("anyone", 0, 1_000)
_ASKING = Door("askers", MAX_BODY, 1_000)
_MATCHING = Door("trusted", MAX_BODY, 24)
_EDITING = Door("editors", MAX_BODY, 64)
_UPLOADING = Door("editors", MAX_UPLOAD, 4)
_DOORS = {
    **dict.fromkeys(("/", "/ask.js", "/health", "/openapi.json"), _OPEN),
    **dict.fromkeys((ASK_PATH, AZURE_PATH, "/v1/feedback"), _ASKING),
    **dict.fromkeys(("/v1/rank", "/v2/rerank", "/v1/threads/label"), _MATCHING),
    **dict.fromkeys(("/v1/replies/suggest", "/v1/replies/rank"), _MATCHING),
    **dict.fromkeys(("/v1/duplicates/find", "/v1/duplicates/compare", "/v1/duplicates/groups"), _MATCHING),
    **dict.fromkeys(("/v1/import", "/v1/examples/import"), _UPLOADING),
    "/metrics": Door("trusted", 0, 8),
}


def door_of(path: str) -> Door:
    return _DOORS.get(path) or (_OPEN if path.startswith("/console/") else _EDITING)


@dataclass(frozen=True, slots=True)
class Caller:
    """`shown` holds the metadata keys that an asker may see, and is None for an editor."""

    trusted: bool
    shown: frozenset[str] | None

    @property
    def editor(self) -> bool:
        return self.shown is None

    def capped(self, top: int) -> int:
        return min(top, EDITORS_TOP if self.editor else ASKERS_TOP)

    def visible(self, metadata: Mapping[str, str]) -> dict[str, str]:
        return {key: value for key, value in metadata.items() if self.shown is None or key in self.shown}

    def check_filter(self, where: Filter) -> None:
        """A stranger could otherwise find a hidden value by guessing it."""
        if not self.trusted and self.visible(where) != where:
            raise Refusal(403, "The filter names a key that is not shown to askers. See --show-metadata.")


class Access:
    def __init__(self, settings: Settings, keys: Keys) -> None:
        self._settings = settings
        self._editor_key, self._asker_key = keys.editor.encode(), keys.asker.encode()
        self._loopback = is_loopback(settings.host)
        self._editor = Caller(True, None)
        self._trusted, self._stranger = (Caller(trusted, settings.shown_metadata) for trusted in (True, False))
        own = () if self._loopback else (settings.host.lower(), socket.gethostname().lower())
        self._names = {*map(_name_in, settings.hosts), *own}

    def foreign_origin(self, door: Door, headers: Mapping[bytes, bytes]) -> str | None:
        """Check Host and Origin, and return the origin if it is another site's that may ask."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name = _name_in(host)
        # A hostile page can point a name of its own at this server, but cannot make a bare address its own.
        if not (is_loopback(name) or name in self._names or (not self._loopback and _address(name))):
            raise Refusal(403, "This server does not answer to that host name. Start it with --allow-host NAME.")
        if b"origin" not in headers:
            return None
        origin = headers[b"origin"].decode("latin-1").lower()
        if (site := origin.partition("://")[2]) == host or site in self._settings.hosts:
            return None
        if origin in self._settings.origins and door.admits in ("anyone", "askers"):
            return origin
        raise Refusal(403, "Pages on other origins may only ask, and only where --allow-origin names them.")

    def caller(self, door: Door, headers: Mapping[bytes, bytes], *, foreign: bool) -> Caller:
        """Who is calling, if the door admits them. Where no key is needed, a wrong one is as good as none."""
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        key = bearer.strip() if scheme.lower() == b"bearer" else headers.get(b"ocp-apim-subscription-key", b"")
        is_editor, is_asker = hmac.compare_digest(key, self._editor_key), hmac.compare_digest(key, self._asker_key)
        if is_editor and not foreign:
            return self._editor
        if door.admits == "editors":
            raise Refusal(403 if is_asker else 401, 'This needs the editor key: send "Authorization: Bearer KEY".')
        if is_editor or is_asker or self._is_local(headers):
            return self._stranger if foreign else self._trusted
        if door.admits == "anyone" or (door.admits == "askers" and self._settings.public):
            return self._stranger
        raise Refusal(401, 'This needs a key: send "Authorization: Bearer KEY".')

    def _is_local(self, headers: Mapping[bytes, bytes]) -> bool:
        """A proxy that says that it is one does not make its callers local."""
        host = headers[b"host"].decode("latin-1").lower()
        return self._loopback and _FORWARDED.isdisjoint(headers) and is_loopback(_name_in(host))


@lru_cache(maxsize=64)
def is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)


def checked_origin(text: str) -> str:
    """An origin as browsers send it."""
    try:
        parts = urlsplit(text.lower())
        port = parts.port
    except ValueError:
        parts, port = urlsplit(""), None
    usual = {"http": 80, "https": 443}.get(parts.scheme)
    if not usual or not parts.hostname or "*" in text or "@" in text or parts.path.strip("/") or parts.query:
        raise InputError(f"--allow-origin {text} is not an origin. Name each site, as in https://www.example.com.")
    return f"{parts.scheme}://{parts.netloc.removesuffix(f':{usual}') if port else parts.netloc}"


def checked_host(text: str) -> str:
    if not _name_in(text) or any(sign in text for sign in "/*@ "):
        raise InputError(f"--allow-host {text} is not a host name. Write it as in answers.example.com.")
    return text.lower()


def _name_in(host: str) -> str:
    """A Host header without its port or brackets."""
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
