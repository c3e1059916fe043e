"""Everything that a running server holds."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from answerpick import duplicates, replies, threads
from answerpick.knowledge.base import KnowledgeBase
from answerpick.posts import Comment, Message, Pair, Thread
from answerpick.records import Filter
from answerpick.server.access import Caller
from answerpick.server.background import Background
from answerpick.server.examples import Examples
from answerpick.server.filters import allowed_rows
from answerpick.server.log import QuestionLog
from answerpick.server.metrics import Metrics
from answerpick.server.orders import Order
from answerpick.server.pool import Pool
from answerpick.server.private import Keys, private_folder
from answerpick.server.refusals import Refusal
from answerpick.server.settings import Settings


class Service:
    """Workers answer questions. Everything else uses `kb`, on this process's threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.uploading = threading.Lock()
        _try_out(settings.models)
        with ExitStack() as stack:
            self.kb = stack.enter_context(KnowledgeBase.open(settings.location, create=False))
            self.desk = self.kb.desk()
            self.folder = private_folder(settings.private, settings.location, self.desk.name)
            self.keys = Keys.kept_in(self.folder)
            self.log = stack.enter_context(closing(QuestionLog(self.folder, settings.log_days)))
            self.examples = stack.enter_context(closing(Examples(self.folder)))
            self.learning = stack.enter_context(closing(Background(settings.location, "learn")))
            self.measuring = stack.enter_context(closing(Background(settings.location, "measure")))
            self.pool = stack.enter_context(closing(Pool(settings.location, settings.workers)))
            self._stack = stack.pop_all()
        self.metrics = Metrics()
        self.metrics.watch("entries", "Entries in the knowledge base.", lambda: len(self.kb))
        self.metrics.watch("queue", "Work that waits for a worker, in short questions.", lambda: self.pool.load)
        self.metrics.watch("learning", "1 while learning runs.", lambda: self.learning.status["state"] == "running")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def checked_filter(self, caller: Caller, where: Filter | None) -> Filter | None:
        """For the jobs that search the knowledge base in this process."""
        if where:
            caller.check_filter(where)
            allowed_rows(self.kb.answerer().index, [where], editor=caller.editor)
        return where

    async def ask(
        self, caller: Caller, question: str, top: int, filters: Sequence[Filter], *, explain: bool = False
    ) -> bytes:
        """The result as JSON, with only what `caller` may see, among the entries that match any of `filters`."""
        if explain and not caller.editor:
            raise Refusal(403, "explain needs the editor key.")
        for where in filters:
            caller.check_filter(where)
        reply = await self.pool.ask(Order(question, caller.capped(top), filters, explain, caller.shown))
        self.metrics.decided(reply.decision)
        self.log.add(question, filters[0] if len(filters) == 1 else {}, reply.decision, reply.best)
        return reply.body


def _try_out(models: Mapping[str, Path]) -> None:
    """A wrong folder should stop the start, and not fail some later request."""
    question, answer = "Is it ready?", "It is."
    if model := models.get("duplicates"):
        duplicates.compare([Pair(question, answer)], model=model)
    if model := models.get("replies"):
        replies.rank([Message("user", question)], [answer], model=model)
    if model := models.get("threads"):
        threads.label([Thread(title=question, comments=[Comment(answer)])], model=model)
