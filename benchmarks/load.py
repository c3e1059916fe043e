"""Load for a server on loopback. It shares the cores with the server, so it does as little as it can."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import uvloop

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_REQUEST = b"POST /v1/ask HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"


class Exchange(NamedTuple):
    question: str
    seconds: float
    head: bytes
    body: bytes

    @property
    def status(self) -> int:
        return int(self.head[9:12])


def ask(
    ports: Sequence[int], connections: int, questions: Iterator[str], seconds: float, take: Callable[[Exchange], None]
) -> float:
    """Each connection asks again as soon as it is answered, until questions or time run out. Returns the time taken."""

    async def converse(port: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.perf_counter() < start + seconds and (question := next(questions, None)) is not None:
            body, sent = json.dumps({"question": question}).encode(), time.perf_counter()
            writer.write(_REQUEST % (len(body), body))
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(_LENGTH.search(head)[1]))
            take(Exchange(question, time.perf_counter() - sent, head, reply))
        writer.close()

    async def converse_all() -> None:
        await asyncio.gather(*(converse(ports[number % len(ports)]) for number in range(connections)))

    start = time.perf_counter()
    uvloop.run(asyncio.wait_for(converse_all(), seconds + 120))
    return time.perf_counter() - start
