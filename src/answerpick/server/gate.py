"""The outermost layer. It admits or refuses each request, reads its body within limits, and counts it."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from pydantic import ValidationError
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from answerpick.errors import AnswerpickError
from answerpick.server.access import ASK_PATH, Access, Caller, Door, door_of
from answerpick.server.refusals import Refusal, busy, refusal_for
from answerpick.server.routes.asking import Question, ask
from answerpick.server.service import Service

_BODY_SECONDS, _SLOWEST_BYTES_A_SECOND = 20, 2**17
_FOR_ALL = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_PREFLIGHT = {
    "access-control-allow-methods": "POST",
    "access-control-allow-headers": "authorization, content-type, ocp-apim-subscription-key",
    "access-control-max-age": "600",
}


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._access = Access(service.settings, service.keys)
        self._in_hand: Counter[Door] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, added = time.perf_counter(), 500, _FOR_ALL
        door, headers, caller = door_of(scope["path"]), dict(scope["headers"]), None

        async def respond(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message = message["status"], {**message, "headers": [*message["headers"], *added]}
            await send(message)

        try:
            if origin := self._access.foreign_origin(door, headers):
                added = [*added, (b"access-control-allow-origin", origin.encode()), (b"vary", b"origin")]
            if origin and scope["method"] == "OPTIONS":
                await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, respond)
            else:
                caller = self._access.caller(door, headers, foreign=bool(origin))
                await self._admit(door, caller, headers, scope, receive, respond)
        except AnswerpickError as error:
            await refusal_for(error, editor=bool(caller and caller.editor)).response()(scope, receive, respond)
        finally:
            route = ASK_PATH if scope["path"] == ASK_PATH else getattr(scope.get("route"), "path", "other")
            self._service.metrics.served(route, status, time.perf_counter() - started)

    async def _admit(
        self, door: Door, caller: Caller, headers: Mapping[bytes, bytes], scope: Scope, receive: Receive, send: Send
    ) -> None:
        if self._in_hand[door] >= door.most_in_hand:
            raise busy()
        self._in_hand[door] += 1
        try:
            body = await _read(receive, int(headers.get(b"content-length", 0)), door.most_bytes)
            if question := _question_in(scope, body):
                # The commonest request goes straight to its handler, without the framework's routing and injection.
                await (await ask(question, self._service, caller))(scope, receive, send)
                return
            # The Origin check does what insisting on a content type would, so `curl -d` needs no header.
            others = [header for header in scope["headers"] if header[0] != b"content-type"]
            scope["headers"] = [*others, (b"content-type", b"application/json")]
            scope["state"] = {"service": self._service, "caller": caller}
            await self._app(scope, _replayed(body, receive), send)
        finally:
            self._in_hand[door] -= 1


async def _read(receive: Receive, declared: int, limit: int) -> bytes:
    parts, size, more = [], 0, True
    try:
        async with asyncio.timeout(_BODY_SECONDS + limit // _SLOWEST_BYTES_A_SECOND):
            while more and max(size, declared) <= limit:
                message = await receive()
                if message["type"] != "http.request":
                    raise Refusal(400, "The connection closed before the body ended.")
                parts.append(message["body"])
                size, more = size + len(parts[-1]), message.get("more_body", False)
    except TimeoutError:
        raise Refusal(408, "The body took too long to arrive. Send it again.") from None
    if max(size, declared) > limit:
        raise Refusal(413, f"The body is over the limit of {limit:,} bytes. Send less at a time.")
    return b"".join(parts)


def _question_in(scope: Scope, body: bytes) -> Question | None:
    """None also for a faulty question, which takes the long way and is told its fault."""
    if scope["path"] == ASK_PATH and scope["method"] == "POST":
        with suppress(ValidationError):
            return Question.model_validate_json(body)
    return None


def _replayed(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
