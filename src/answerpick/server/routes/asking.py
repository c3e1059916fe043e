"""Asking, ranking given texts, and saying whether an answer was right."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from answerpick.records import Example
from answerpick.server.access import ASK_PATH
from answerpick.server.routes.shapes import Body, Name, Result, Search, Short, Texts, TheCaller, TheService, Where

router = APIRouter(tags=["answers"])


class Question(Search):
    question: Short = Field(examples=["my basement is under water"])
    explain: bool = Field(False, description="List what placed each hit. For editors.")


class Ranking(Body):
    question: Short
    texts: Texts


class Feedback(Body):
    question: Short
    id: Name = Field(description="The entry that was offered.")
    right: bool
    where: Where = None


class Received(BaseModel):
    status: Literal["example", "review", "dropped"] = Field(description="It is dropped where no log is kept.")


@router.post(ASK_PATH, response_model=Result)
async def ask(body: Question, service: TheService, caller: TheCaller) -> Response:
    """Answer a question from the knowledge base."""
    result = await service.ask(
        caller, body.question, body.top, [body.where] if body.where else (), explain=body.explain
    )
    return Response(result, media_type="application/json")


@router.post("/v1/rank", response_model=Result, response_model_exclude_unset=True)
def rank(body: Ranking, service: TheService) -> dict[str, Any]:
    """Rank given texts as answers. Each gets a hit whose id is its place from "0". Nothing is stored or logged."""
    return service.kb.rank(body.question, body.texts).to_dict()


@router.post("/v1/feedback")
async def give_feedback(body: Feedback, service: TheService, caller: TheCaller) -> Received:
    """An editor's "right" becomes an example. Other feedback waits in Review, and teaches nothing until approved."""
    if caller.editor and body.right:
        await run_in_threadpool(service.desk.require, body.id)
        await run_in_threadpool(service.examples.add, [Example(body.question, [body.id])])
        return Received(status="example")
    caller.check_filter(body.where or {})
    service.log.add(body.question, body.where or {}, "right" if body.right else "wrong", body.id)
    return Received(status="review" if service.log.days else "dropped")
