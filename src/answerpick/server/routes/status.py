"""Health, metrics and a summary of the knowledge base."""

from pathlib import PurePath
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse

from answerpick.server.routes.shapes import TheService

router = APIRouter(tags=["status"])


class Health(BaseModel):
    status: Literal["ok"]


class Info(BaseModel):
    entries: int
    encoder: str | None
    learned: bool
    promise: str | None
    max_error: float | None
    sources: list[str]
    change: int = Field(description="The number of the latest change.")
    examples: int
    log_days: int = Field(description="0 where no log is kept.")


class _Exposition(PlainTextResponse):
    media_type = "text/plain; version=0.0.4"


@router.get("/health")
async def health() -> Health:
    """Answers once the workers are ready, however busy they are."""
    return Health(status="ok")


@router.get("/metrics", response_class=_Exposition)
def metrics(service: TheService) -> _Exposition:
    """Prometheus metrics."""
    return _Exposition(service.metrics.text())


@router.get("/v1/info")
def get_info(service: TheService) -> Info:
    info = service.kb.info()
    return Info(
        entries=info.entries,
        encoder=info.encoder,
        learned=info.learned,
        promise=str(info.promise) if info.promise else None,
        max_error=info.promise.max_error if info.promise else None,
        sources=sorted({PurePath(source).name for source in info.sources}),
        change=max((change.number for change in info.changes), default=0),
        examples=service.examples.count(),
        log_days=service.log.days,
    )
