"""Runs a model folder's graph on one text at a time."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from answerpick.runtime.manifest import GRAPH, Manifest, damaged

T = TypeVar("T")
Run = Callable[[Sequence[int], Sequence[int] | None], NDArray[np.float32]]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# A short text's matrices are too small to keep more threads busy.
_THREADS_FOR_ONE_TEXT = min(CORES, 4)
_FEW_TEXTS = 8


class Network:
    """A graph whose result for a text is the same alone and among others."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest

    def map(self, work: Callable[[Run, T], NDArray[Any]], items: Sequence[T]) -> list[NDArray[Any]]:
        """Call `work(run, item)` for each item, where `run(ids, type_ids)` gives the graph's output.

        A few items share the cores within each run; many get a core each, which wastes less.
        """
        if len(items) <= _FEW_TEXTS:
            return [work(self._wide, item) for item in items]
        run = self._narrow
        with ThreadPoolExecutor(CORES) as pool:
            return list(pool.map(lambda item: work(run, item), items))

    @cached_property
    def _wide(self) -> Run:
        return self._start(_THREADS_FOR_ONE_TEXT)

    @cached_property
    def _narrow(self) -> Run:
        return self._start(1)

    def _start(self, threads: int) -> Run:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        if self._manifest.optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            session = onnxruntime.InferenceSession(self._folder / GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise damaged(self._folder, error) from error
        inputs = {value.name for value in session.get_inputs()}
        output = [session.get_outputs()[0].name]

        def run(ids: Sequence[int], type_ids: Sequence[int] | None) -> NDArray[np.float32]:
            tokens = np.array([ids], np.int64)
            feed = {"input_ids": tokens}
            if "token_type_ids" in inputs:
                feed["token_type_ids"] = np.array([type_ids or [0] * len(ids)], np.int64)
            if "attention_mask" in inputs:
                feed["attention_mask"] = np.ones_like(tokens)
            result: NDArray[np.float32] = session.run(output, feed)[0][0]
            return result

        return run
