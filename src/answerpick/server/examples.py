"""The examples that editors have approved. They teach and measure, and do not expire."""

import json
from collections.abc import Iterable
from pathlib import Path

from answerpick.records import Example
from answerpick.server.private import PrivateFile


class Examples:
    """A question has one label: the latest."""

    def __init__(self, folder: Path) -> None:
        self._file = PrivateFile(
            folder / "examples.db", "CREATE TABLE IF NOT EXISTS examples (question TEXT PRIMARY KEY, ids TEXT NOT NULL)"
        )

    def close(self) -> None:
        self._file.close()

    def count(self) -> int:
        with self._file.transaction() as connection:
            return int(connection.execute("SELECT count(*) FROM examples").fetchone()[0])

    def all(self) -> list[Example]:
        with self._file.transaction() as connection:
            rows = connection.execute("SELECT question, ids FROM examples ORDER BY rowid").fetchall()
        return [Example(question, json.loads(ids)) for question, ids in rows]

    def out_of_scope(self) -> set[str]:
        with self._file.transaction() as connection:
            return {question for (question,) in connection.execute("SELECT question FROM examples WHERE ids = '[]'")}

    def add(self, examples: Iterable[Example]) -> None:
        rows = [(example.question, json.dumps(example.ids)) for example in examples if example.question.strip()]
        with self._file.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO examples VALUES (?, ?)", rows)

    def remove(self, questions: Iterable[str]) -> None:
        with self._file.transaction() as connection:
            connection.executemany("DELETE FROM examples WHERE question = ?", [(each,) for each in questions])

    def erase(self) -> None:
        with self._file.transaction() as connection:
            connection.execute("DELETE FROM examples")
