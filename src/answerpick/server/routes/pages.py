"""The console and the ask box: fixed files, which hold no data and so need no key."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter
from starlette.responses import Response

from answerpick.server.refusals import Refusal

router = APIRouter(include_in_schema=False)
_FOLDER = Path(__file__).parent.parent / "console"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # The last rule makes the browser refuse any attempt to turn a string into markup.
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "referrer-policy": "same-origin",
}


@router.get("/")
async def console() -> Response:
    return await console_file("index.html")


@router.get("/ask.js")
async def ask_box() -> Response:
    return await console_file("box.js")


@router.get("/console/{name}")
async def console_file(name: str) -> Response:
    if name not in _files():
        raise Refusal(404, "The console has no such file.")
    return Response(_files()[name], headers=_HEADERS, media_type=_TYPES[Path(name).suffix])


@cache
def _files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in _FOLDER.iterdir() if file.suffix in _TYPES}
