"""The `ThreadLabeller` contract, and a model folder that meets it."""

from pathlib import Path
from typing import Protocol

from answerpick.posts import Thread
from answerpick.runtime.manifest import THREAD_GRAPH, Manifest
from answerpick.runtime.network import Network, Output
from answerpick.runtime.pairs import FolderPairScorer


class ThreadLabeller(Protocol):
    def probabilities(self, thread: Thread) -> Output:
        """(comments, labels), for a thread with at least one comment."""


class FolderThreadLabeller:
    """One graph gives each comment a vector beside its question, and another labels the run of vectors."""

    def __init__(self, folder: Path) -> None:
        self._matcher = FolderPairScorer(folder, "ThreadLabeller")
        self._along = Network(folder, Manifest.read(folder, "ThreadLabeller"), THREAD_GRAPH)

    def probabilities(self, thread: Thread) -> Output:
        question = thread.question
        return self._along.over(self._matcher.outputs([(question, comment.text) for comment in thread.comments]))
