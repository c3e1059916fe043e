"""Approved examples, learning from them, and measuring on them."""

from typing import Any, Generic, Literal, TypeVar

from fastapi import APIRouter
from pydantic import BaseModel, Field

from answerpick import records
from answerpick.evaluation.intervals import Estimate
from answerpick.knowledge.checking import Clash
from answerpick.server.routes.shapes import Body, Lines, Name, Short, TheService
from answerpick.server.settings import MAX_BATCH

router = APIRouter(tags=["learning"])
T = TypeVar("T")


class Example(Body):
    question: Short
    ids: list[Name] = Field(max_length=100, description="The right entries. None means that declining is right.")


class Approval(Body):
    examples: list[Example] = Field(max_length=MAX_BATCH)


class Count(BaseModel):
    examples: int


class Lesson(Body):
    max_error: float | None = Field(None, ge=1e-6, lt=1, description="Promise at most this share of wrong answers.")


class Learned(BaseModel):
    adopted: bool
    verdict: str
    old: dict[str, Estimate]
    new: dict[str, Estimate]
    promise: str | None
    notes: list[str]


class Point(BaseModel):
    answered: float
    wrong: float
    threshold: float


class Quality(BaseModel):
    change: int = Field(description="The latest change when it was measured.")
    examples: int
    threshold: float
    answered: Estimate | None
    wrong: Estimate | None = Field(description="Among the answered.")
    curve: list[Point]
    clashes: list[Clash] = Field(description="The surest, as `answerpick check` finds them.")
    clash_count: int


class Status(BaseModel, Generic[T]):
    state: Literal["idle", "running", "done", "failed"]
    step: str = ""
    done: int = 0
    total: int = 0
    error: str | None = None
    result: T | None = None


@router.get("/v1/examples", response_class=Lines)
def export_examples(service: TheService) -> Lines:
    """The approved examples, as `answerpick learn` and `evaluate` read them."""
    return Lines.of({"question": each.question, "ids": each.ids} for each in service.examples.all())


@router.post("/v1/examples")
def approve(body: Approval, service: TheService) -> Count:
    """Approve examples. Each replaces any earlier label of its question, which leaves Review."""
    for id in {id for each in body.examples for id in each.ids}:
        service.desk.require(id)
    service.examples.add(records.Example(each.question, each.ids) for each in body.examples)
    service.log.settle([each.question for each in body.examples])
    return Count(examples=service.examples.count())


@router.delete("/v1/examples", status_code=204)
def erase_examples(service: TheService) -> None:
    service.examples.erase()


@router.post("/v1/learn", status_code=202, response_model=Status[Learned])
def start_learning(service: TheService, body: Lesson | None = None) -> dict[str, Any]:
    """Learn from the approved examples and the phrasings, in the background. A better model is swapped in whole."""
    service.learning.start(service.examples.all(), body and body.max_error)
    return service.learning.status


@router.get("/v1/learn", response_model=Status[Learned])
async def get_learning(service: TheService) -> dict[str, Any]:
    return service.learning.status


@router.post("/v1/quality", status_code=202, response_model=Status[Quality])
def start_measuring(service: TheService) -> dict[str, Any]:
    """Measure error against coverage on the approved examples, and look for conflicts, in the background."""
    service.measuring.start(service.examples.all())
    return service.measuring.status


@router.get("/v1/quality", response_model=Status[Quality])
async def get_quality(service: TheService) -> dict[str, Any]:
    return service.measuring.status
