"""What to say next in a conversation."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from answerpick import posts, replies
from answerpick.replies import Suggestion
from answerpick.server.routes.shapes import Body, Name, Search, Short, Texts, TheCaller, TheService
from answerpick.server.settings import MAX_BATCH

router = APIRouter(prefix="/v1/replies", tags=["replies"])


class Message(Body):
    role: Name = Field(description='"user" or "assistant". A "system" message is ignored.', examples=["user"])
    content: Short = Field(examples=["my basement is under water"])


class Conversation(Body):
    messages: list[Message] = Field(min_length=1, max_length=MAX_BATCH)

    def records(self) -> list[posts.Message]:
        return [posts.Message(message.role, message.content) for message in self.messages]


class Suggesting(Conversation, Search):
    pass


class Candidates(Conversation):
    candidates: Texts


class Suggestions(BaseModel):
    suggestions: list[Suggestion]


class Scores(BaseModel):
    scores: list[float] = Field(description="From 0 to 1, in the order of the candidates.")


@router.post("/suggest")
def suggest_replies(body: Suggesting, service: TheService, caller: TheCaller) -> Suggestions:
    """The entries' answers that best continue the conversation, or none if none fits."""
    where, model = service.checked_filter(caller, body.where), service.settings.models.get("replies")
    found = replies.suggest(service.kb, body.records(), top=caller.capped(body.top), where=where, model=model)
    return Suggestions(suggestions=found)


@router.post("/rank")
def rank_replies(body: Candidates, service: TheService) -> Scores:
    """Score given replies."""
    return Scores(scores=replies.rank(body.records(), body.candidates, model=service.settings.models.get("replies")))
