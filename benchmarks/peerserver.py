"""FastAPI over a peer stack, on the same uvicorn, uvloop and httptools as `answerpick serve`."""

import copyreg
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import Stemmer
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from answerpick import Entry
from answerpick.runtime.network import CORES
from benchmarks import peers

ENCODERS = {"fastembed, int8": peers.fastembed_int8, peers.DEFAULT: peers.sentence_transformers}
ONE_PROCESS, PER_CORE = LAYOUTS = ("one process", "a process per core")
_ONE_CORE = dict.fromkeys(("ANSWERPICK_CORES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def save(file: Path, entries: Sequence[Entry], vectors: np.ndarray) -> None:
    """Index once, for all the servers."""
    copyreg.pickle(Stemmer.Stemmer, lambda _: (Stemmer.Stemmer, ("english",)))
    stack = peers.Hybrid(_encode)
    stack.index([entry.answer for entry in entries], vectors)
    file.write_bytes(pickle.dumps((stack, [{"id": entry.id, "answer": entry.answer} for entry in entries])))


@contextmanager
def launched(file: Path, peer: str, model: str, layout: str) -> Iterator[list[int]]:
    """The ports of its processes. Each has its own, so that they share the connections evenly."""
    with ExitStack() as stack:
        ports = []
        for _ in range(CORES if layout == PER_CORE else 1):
            with socket.create_server(("127.0.0.1", 0)) as listener:
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                process = subprocess.Popen(
                    [sys.executable, "-c", f"import {__name__} as peer; peer.main()", file, peer, model, layout],
                    stdin=listener,
                    env=os.environ | (_ONE_CORE if layout == PER_CORE else {}),
                )
                stack.enter_context(process)
                stack.callback(process.kill)
                ports.append(listener.getsockname()[1])
        yield ports


class Question(BaseModel):
    question: str


def main() -> None:
    file, _, _, layout = sys.argv[1:]
    stack, hits = pickle.loads(Path(file).read_bytes())
    stack.search_many(["ready?"])

    def on_threads(body: Question) -> dict[str, list[dict[str, str]]]:
        return {"hits": [hits[row] for row in stack.search_many([body.question])[0]]}

    async def in_turn(body: Question) -> dict[str, list[dict[str, str]]]:
        return on_threads(body)

    # A process with one core gains nothing from threads, and would pay for handing work to them.
    app = FastAPI()
    app.post("/v1/ask")(in_turn if layout == PER_CORE else on_threads)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([socket.socket(fileno=0)])


def _encode(texts: Sequence[str]) -> np.ndarray:
    return _encoder()(texts)


@cache
def _encoder() -> peers.Encode:
    _, peer, model, _ = sys.argv[1:]
    return ENCODERS[peer](model)
