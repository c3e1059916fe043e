"""Every way in which a request can fail, and the one shape in which that is told."""

import json
import logging

from starlette.responses import Response

from answerpick.errors import AnswerpickError, InputError
from answerpick.knowledge.desk import Conflict, Missing

_log = logging.getLogger("answerpick")
# Named as Azure's clients expect, since its errors have this shape too.
_CODES = {
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    409: "Conflict",
    422: "InvalidArgument",
    503: "ServiceUnavailable",
}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}


class Refusal(AnswerpickError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message

    def response(self) -> Response:
        body = json.dumps({"error": {"code": _CODES.get(self.status, "InvalidRequest"), "message": self.message}})
        return Response(body, self.status, _HEADERS.get(self.status), "application/json")


def busy() -> Refusal:
    return Refusal(503, "The server is too busy. Try again in a second.")


def refusal_for(error: AnswerpickError, *, editor: bool) -> Refusal:
    """A fault of the store or a model names the server's files, so only editors and the operator read it."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, InputError):
        return Refusal({Conflict: 409, Missing: 404}.get(type(error), 422), str(error))
    _log.error("%s", error)
    return Refusal(503, str(error) if editor else "The knowledge base is unavailable. Try again later.")
