"""Spreads encoding over a Ray cluster. Its machines need answerpick installed; the model is sent to them."""

import logging
import os
import socket
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from answerpick import cache
from answerpick.errors import InputError, ModelError
from answerpick.knowledge.encoding import Batches
from answerpick.runtime.encoder import Encoder, FolderEncoder
from answerpick.search.rows import Row, encode
from answerpick.search.vectors import Bytes

_CONNECT_SECONDS = 10
# More tasks than cores wait in line, so that no core idles while a batch is stored and a cluster can grow.
_TASKS_A_CORE, _FEWEST_TASKS = 2, 8


def on_ray(address: str) -> Batches:
    """`address` is HOST:PORT, or "auto" for the cluster that this machine is part of. It is joined when needed."""
    if address != "auto" and not address.rpartition(":")[2].isdecimal():
        raise InputError("--ray takes the cluster's address, as HOST:PORT, or auto on one of its machines.")

    def spread(encoder: Encoder, batches: Iterable[Sequence[Row]]) -> Iterator[list[Bytes]]:
        if not isinstance(encoder, FolderEncoder):
            raise ModelError("This encoder cannot be sent to a cluster. Import without --ray.")
        files = {file.name: file.read_bytes() for file in encoder.folder.iterdir() if file.is_file()}
        with _joined(address) as ray:
            # In a list, the reference reaches the task as it is, so only a machine that lacks the files fetches them.
            model = [ray.put(files)]
            task = ray.remote(num_cpus=1, runtime_env={"env_vars": {"ANSWERPICK_CORES": "1"}})(_encode_there)
            waiting: deque[Any] = deque()
            for batch in batches:
                waiting.append(task.remote(encoder.fingerprint, model, batch))
                if len(waiting) >= max(_FEWEST_TASKS, _TASKS_A_CORE * ray.cluster_resources().get("CPU", 0)):
                    yield list(ray.get(waiting.popleft()))
            yield from (list(ray.get(each)) for each in waiting)

    return spread


@contextmanager
def _joined(address: str) -> Iterator[Any]:
    """Ray, connected. A program that had connected already stays so."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise InputError('--ray needs Ray. In answerpick\'s folder: pip install ".[ray]"') from error
    ours = not ray.is_initialized()
    try:
        if ours:
            _connect(ray, address)
        yield ray
    except ray.exceptions.RayError as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[-1]
        raise ModelError(
            f"The Ray cluster could not encode ({cause}). Each of its machines needs this version of answerpick. "
            "Nothing was imported; the next import goes on from what has been encoded."
        ) from error
    finally:
        if ours:
            ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    try:
        if address != "auto":  # Ray itself would go on trying for many minutes.
            host, _, port = address.removeprefix("ray://").rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"Cannot join the Ray cluster at {address} ({cause}). Start it with `ray start --head`, or import without "
            "--ray. Nothing was imported."
        ) from error


def _encode_there(fingerprint: str, model: list[Any], rows: Sequence[Row]) -> list[Bytes]:
    import ray

    folder = cache.folder("models", cache.key("sent", fingerprint))
    if not folder.is_dir():
        with cache.building(folder) as scratch:
            for name, content in ray.get(model[0]).items():
                (scratch / name).write_bytes(content)
    return encode(rows, _loaded(folder))


@lru_cache(maxsize=1)
def _loaded(folder: Path) -> Encoder:
    return FolderEncoder(folder)
