"""The FastAPI application, behind its gate."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp

from answerpick.errors import AnswerpickError
from answerpick.server.access import door_of
from answerpick.server.gate import Gate
from answerpick.server.refusals import Refusal, refusal_for
from answerpick.server.routes import (
    asking,
    azure,
    cohere,
    duplicates,
    entries,
    learning,
    pages,
    replies,
    review,
    status,
    threads,
    uploads,
)
from answerpick.server.routes.shapes import Failure
from answerpick.server.service import Service

_ROUTES = (asking, entries, uploads, review, learning, duplicates, replies, threads, cohere, azure, status, pages)
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request was refused. The message says why, and how to mend it."},
    503: {"model": Failure, "description": "Too busy, or the store is unavailable. See Retry-After."},
}
# An empty requirement is OpenAPI's way to say that the key may be left out, as it may on loopback.
_SECURITY: dict[str, list[dict[str, list[str]]]] = {
    "anyone": [],
    "askers": [{}, {"asker": []}, {"editor": []}],
    "trusted": [{}, {"asker": []}, {"editor": []}],
    "editors": [{"editor": []}],
}


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the keys that the gate asks for, which the routes know nothing of."""
        description = super().openapi()
        description["components"]["securitySchemes"] = {
            role: {"type": "http", "scheme": "bearer", "description": f"The {role} key."}
            for role in ("asker", "editor")
        }
        for path, operations in description["paths"].items():
            for operation in operations.values():
                operation["security"] = _SECURITY[door_of(path).admits]
                for code in map(str, _FAILURES):  # FastAPI gives them the media type of the route's success.
                    [content] = operation["responses"][code]["content"].values()
                    operation["responses"][code]["content"] = {"application/json": content}
        return description


def create_app(service: Service) -> ASGIApp:
    api = _Api(
        title="answerpick",
        summary="Picks the right answer from text that people have already written.",
        version=version("answerpick"),
        responses=_FAILURES,
        docs_url=None,  # These two pages load scripts from another site.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((AnswerpickError, RequestValidationError, HTTPException), _refuse),
    )
    for module in _ROUTES:
        api.include_router(module.router)
    return Gate(api, service)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = Refusal(error.status_code, f"{error.detail}. /openapi.json describes every request.").response()
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}." for fault in error.errors()[:3])
        return Refusal(422, " ".join(faults)).response()
    assert isinstance(error, AnswerpickError)
    return refusal_for(error, editor=request.state.caller.editor).response()
