"""The editors' side of the loop: what waits for review, what to do with it, and the log itself."""

from collections.abc import Sequence

from fastapi import APIRouter
from pydantic import BaseModel

from answerpick.server.review import Review, review
from answerpick.server.routes.shapes import Body, Lines, Name, Questions, TheService

router = APIRouter(tags=["review"])


class Settling(Body):
    questions: Questions


class Attaching(Settling):
    id: Name


class Attached(BaseModel):
    notes: Sequence[str]


@router.get("/v1/review")
def get_review(service: TheService) -> Review:
    """Declined and disputed questions grouped by meaning, commonest first, and answers that askers called right."""
    return review(service)


@router.post("/v1/review/attach")
def attach(body: Attaching, service: TheService) -> Attached:
    """Make questions phrasings of an entry, which answers them from now on."""
    report = service.desk.add_phrasings(body.id, body.questions)
    # As examples they would now copy a phrasing, or contradict it.
    service.examples.remove(body.questions)
    service.log.settle(body.questions)
    return Attached(notes=report.notes)


@router.post("/v1/review/dismiss", status_code=204)
def dismiss(body: Settling, service: TheService) -> None:
    """Take questions out of Review until they come up again."""
    service.log.settle(body.questions)


@router.get("/v1/log", response_class=Lines)
def export_log(service: TheService) -> Lines:
    """The question log, a line for each question or piece of feedback."""
    return Lines.of(service.log.records())


@router.delete("/v1/log", status_code=204)
def erase_log(service: TheService) -> None:
    service.log.erase()
