"""A process that only answers questions, on one core, a batch at a time."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from answerpick.errors import AnswerpickError, InputError
from answerpick.knowledge.asking import Answerer, Asked
from answerpick.knowledge.base import KnowledgeBase
from answerpick.server.children import parent
from answerpick.server.filters import allowed_rows
from answerpick.server.orders import Order, Reply

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def main() -> None:
    channel = parent()
    # The parent has opened the same knowledge base, and has given any warnings about it.
    logging.getLogger("answerpick").setLevel(logging.ERROR)
    with suppress(EOFError):
        location = channel.receive()
        kb = None
        while True:
            orders = channel.receive()
            try:
                kb = KnowledgeBase.open(location, create=False) if kb is None else kb
                channel.send(answer_all(kb.answerer(), orders))
            except AnswerpickError as error:
                channel.send([error] * len(orders))


def answer_all(answerer: Answerer, orders: Sequence[Order]) -> list[Reply | InputError]:
    """All are encoded before any is searched: each stage then finds its own data still in the processor's cache."""
    read = [answerer.read(order.question) for order in orders]
    for_askers = replace(answerer, first_phrasings=True)
    return [
        _answer(answerer if order.shown is None else for_askers, asked, order)
        for asked, order in zip(read, orders, strict=True)
    ]


def _answer(answerer: Answerer, asked: Asked, order: Order) -> Reply | InputError:
    try:
        allowed = allowed_rows(answerer.index, order.filters, editor=order.shown is None)
    except InputError as error:
        return error
    result = answerer.answer(asked, order.top, allowed, order.explain)
    record = result.to_dict()
    if order.shown is not None:
        for hit in record["hits"]:
            hit["metadata"] = {key: value for key, value in hit["metadata"].items() if key in order.shown}
    return Reply(_encode(record).encode(), result.decision, result.hits[0].id if result.hits else "")


if __name__ == "__main__":
    main()
