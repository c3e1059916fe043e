"""Which comments answer a forum question."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from answerpick import posts, threads
from answerpick.errors import InputError
from answerpick.server.routes.shapes import Body, Name, Short, TheService
from answerpick.server.settings import MAX_BATCH
from answerpick.threads import Labelled

router = APIRouter(prefix="/v1/threads", tags=["threads"])


class Comment(Body):
    id: Name = Field("", description='By default, its place from "0".')
    text: Short = Field(examples=["Yes, with the flood add-on."])
    author: Name = ""


class Thread(Body):
    """It needs a title or a body."""

    id: Name = ""
    title: Short = Field("", examples=["Is flood damage covered?"])
    body: Short = ""
    author: Name = ""
    comments: list[Comment] = Field([], max_length=MAX_BATCH)
    yes_no: bool | None = Field(None, description="Whether it takes a yes or a no. By default, its wording decides.")


class Threads(Body):
    threads: list[Thread] = Field(max_length=MAX_BATCH, description=f"With at most {MAX_BATCH:,} comments in all.")


class Labels(BaseModel):
    threads: list[Labelled]


@router.post("/label")
def label_threads(body: Threads, service: TheService) -> Labels:
    """Label each comment good, potential or bad, and give a yes/no question its verdict."""
    if (count := sum(len(thread.comments) for thread in body.threads)) > MAX_BATCH:
        raise InputError(f"The threads have {count:,} comments; the limit is {MAX_BATCH:,}. Send fewer at a time.")
    given = posts.checked_records(body.model_dump()["threads"], posts.Thread, "threads")
    return Labels(threads=threads.label(given, model=service.settings.models.get("threads")))
