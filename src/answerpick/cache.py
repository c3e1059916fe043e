"""The folder for what can be rebuilt: prepared models, indexes and the stores behind `from_file`."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from answerpick.errors import StoreError

_OWNER = "owner"


def folder(*names: str) -> Path:
    """A path under the cache, which `ANSWERPICK_CACHE` can move. Nothing is created."""
    return Path(os.environ.get("ANSWERPICK_CACHE") or platformdirs.user_cache_dir("answerpick"), *names)


def key(*parts: object) -> str:
    """A short file name that stands for `parts`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def stamp(*files: Path) -> str:
    """A key that changes when any of the files does."""
    return key(*((s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in (file.stat() for file in files)))


def make(directory: Path) -> None:
    """Create a folder that only its owner can enter, since caches hold users' text."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {directory} ({error.strerror}). Set ANSWERPICK_CACHE to a folder that can be written."
        ) from error


def claim(directory: Path, owner: Path | None) -> None:
    """Create a folder that caches the file `owner`, if any, and delete its neighbours whose own files are gone."""
    make(directory)
    mark = directory / _OWNER
    if owner and not mark.exists():
        # Written under another name first, since half a path would read as a file that is gone.
        with suppress(OSError):
            (draft := directory / f".{_OWNER}-{os.getpid()}").write_bytes(os.fsencode(owner))
            draft.replace(mark)
    release(directory.parent, lambda other: not other.exists())


def release(parent: Path, unwanted: Callable[[Path], bool]) -> None:
    """Delete the claimed folders in `parent` whose owners are `unwanted`."""
    for mark in list(parent.glob(f"*/{_OWNER}")):
        with suppress(OSError):
            if unwanted(Path(os.fsdecode(mark.read_bytes()))):
                shutil.rmtree(mark.parent)


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """One process or thread at a time. The system lets go of the lock when its holder dies."""
    from filelock import FileLock

    with FileLock(directory / "lock"):
        yield


@contextmanager
def building(target: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `target`, whole or not at all. If another process got there first, its
    folder stays."""
    make(target.parent)
    scratch = Path(tempfile.mkdtemp(prefix=".building-", dir=target.parent))
    try:
        yield scratch
        for file in scratch.iterdir():
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
        try:
            scratch.rename(target)
        except OSError:
            if not target.is_dir():
                raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
