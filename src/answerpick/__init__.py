"""Pick the right answer from text that people have already written."""

from answerpick.errors import AnswerpickError, InputError, ModelError, StoreError
from answerpick.knowledge.base import KnowledgeBase
from answerpick.records import Columns, Entry, Example, Hit, Result

__all__ = [
    "AnswerpickError",
    "Columns",
    "Entry",
    "Example",
    "Hit",
    "InputError",
    "KnowledgeBase",
    "ModelError",
    "Result",
    "StoreError",
]
