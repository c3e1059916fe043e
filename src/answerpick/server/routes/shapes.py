"""What several routes share: the limits on fields, the common replies, and who is calling."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Literal

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import StreamingResponse

from answerpick.knowledge.asking import MAX_QUESTION
from answerpick.records import MAX_TEXT
from answerpick.server.access import Caller
from answerpick.server.service import Service
from answerpick.server.settings import ASKERS_TOP, EDITORS_TOP, MAX_BATCH, MAX_FILTER_KEYS

_LINES_IN_A_CHUNK = 500

Name = Annotated[str, Field(max_length=1_000)]
Short = Annotated[str, Field(max_length=MAX_QUESTION)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Questions = Annotated[list[Short], Field(max_length=MAX_BATCH)]
Texts = Annotated[list[Text], Field(max_length=MAX_BATCH)]
Top = Annotated[int, Field(ge=1, description=f"Capped at {ASKERS_TOP} for askers and {EDITORS_TOP} for editors.")]
Where = Annotated[
    dict[Name, Name] | None, Field(max_length=MAX_FILTER_KEYS, description="Only entries with all this metadata.")
]


class Body(BaseModel):
    """A misspelt field is an error, and nothing is converted from another type."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Search(Body):
    top: Top = 3
    where: Where = None


class Signal(BaseModel):
    name: str
    value: float
    effect: float


class Hit(BaseModel):
    id: str
    answer: str
    confidence: float = Field(description="The probability that the hit is right.")
    matched: str = Field(description="For editors, the text that won. For askers, the entry's first question.")
    metadata: dict[str, str]
    signals: list[Signal] = Field([], description="Only with explain.")


class Result(BaseModel):
    question: str
    decision: Literal["answer", "clarify", "none"]
    answer: str | None
    hits: list[Hit]


class Fault(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    error: Fault


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]


class Lines(StreamingResponse):
    """JSON Lines."""

    media_type = "application/x-ndjson"

    @classmethod
    def of(cls, records: Iterable[object]) -> "Lines":
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        return cls(iter(lambda: "".join(islice(lines, _LINES_IN_A_CHUNK)), ""))
