"""The folder for what must not travel with the knowledge base: keys, the question log and examples."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from answerpick import cache
from answerpick.errors import InputError, StoreError

EDITOR_KEY, ASKER_KEY = "ANSWERPICK_EDITOR_KEY", "ANSWERPICK_ASKER_KEY"
_SHORTEST_KEY = 16


def private_folder(chosen: Path | None, location: str, name: str) -> Path:
    """Beside the knowledge base's file if there is one and its folder can be written, else among the user's data."""
    file = Path(location)
    beside = file.with_name(f"{file.name}.private") if os.path.isfile(location) else None  # noqa: PTH113
    if chosen is None and beside and (beside.is_dir() or os.access(beside.parent, os.W_OK)):
        chosen = beside
    folder = (chosen or platformdirs.user_data_path("answerpick") / cache.key(name)).resolve()
    try:
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700, parents=True)
            (folder / ".gitignore").write_text("*\n")
        (folder / "uploads").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise StoreError(f"Cannot write to {folder} ({error.strerror}). Name another with --private.") from error
    return folder


@dataclass(frozen=True, slots=True)
class Keys:
    editor: str = field(repr=False)
    asker: str = field(repr=False)

    @classmethod
    def kept_in(cls, folder: Path) -> "Keys":
        """Each from the environment, or else from its file, which is made the first time."""
        keys = cls(_key(EDITOR_KEY, folder / "editor.key"), _key(ASKER_KEY, folder / "asker.key"))
        if keys.editor == keys.asker:
            raise InputError("The editor key and the asker key are the same, so any asker could edit. Change one.")
        return keys


def _key(variable: str, file: Path) -> str:
    if not (key := os.environ.get(variable)):
        if not _create(file).stat().st_size:
            file.write_text(secrets.token_urlsafe(24) + "\n")
        key, variable = file.read_text(errors="replace").strip(), str(file)
    if len(key) < _SHORTEST_KEY or not all("!" <= character <= "~" for character in key):
        raise InputError(f"{variable} must hold at least {_SHORTEST_KEY} letters, digits or signs, with no spaces.")
    return key


def _create(file: Path) -> Path:
    if not file.exists():
        file.touch(mode=0o600)
    return file


class PrivateFile:
    """An SQLite file that only its owner can read, and in which deleted text is overwritten."""

    def __init__(self, path: Path, *schema: str) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(_create(path), timeout=10, check_same_thread=False)
        with self.transaction() as connection:
            for statement in ("PRAGMA secure_delete = ON", *schema):
                connection.execute(statement)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._connection:
                yield self._connection
        except sqlite3.Error as error:
            raise StoreError(f"{self._path} cannot be used ({error}). Check the disk, or move it away.") from error

    def close(self) -> None:
        with self._lock:
            self._connection.close()
