"""Entries, history, vectors and learned state in SQL. Everything else can be rebuilt from here."""

from answerpick.store.rows import EDITOR, Change, Promise, Settings, Stored
from answerpick.store.store import Store

__all__ = ["EDITOR", "Change", "Promise", "Settings", "Store", "Stored"]
