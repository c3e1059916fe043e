"""Bytes and text, from disk and to it: limits, gzip, encodings and safe replacement."""

import gzip
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from answerpick.errors import InputError

MAX_BYTES = 2**30
"""The largest file that is read, both as stored and once unpacked."""


@contextmanager
def named_in_errors(path: Path) -> Iterator[None]:
    """Start every error's message with `path`, and turn the system's errors into ours."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path, its permissions and the disk.") from None


def suffix(path: Path) -> str:
    """The suffix that names the format: in lower case, and without the `.gz` of a text format."""
    inner = Path(path.name.lower().removesuffix(".gz")).suffix
    return path.suffix.lower() if inner == ".xlsx" else inner


def unknown_suffix(known: Sequence[str]) -> InputError:
    """The error for a file whose suffix is none of `known`."""
    return InputError(f"the suffix is not that of a known format. Use one of {', '.join(known)}; text may add .gz.")


def check_size(size: int, what: str) -> None:
    """Refuse `what` if its size in bytes is past the limit."""
    if size > MAX_BYTES:
        raise InputError(f"{what} is over the limit of {MAX_BYTES / 2**30:g} GiB. Split it into smaller files.")


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in `.gz`."""
    check_size(path.stat().st_size, "the file")
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as stream:
            # Seeking unpacks without keeping anything, so a refusal costs no memory.
            check_size(stream.seek(MAX_BYTES + 1), "the unpacked file")
            stream.seek(0)
            return stream.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this is not a whole gzip file ({error}). Download or compress it again.") from None


def read_text(path: Path) -> str:
    """A file's text, whatever its encoding."""
    import chardet

    data = read_bytes(path)
    if not data:
        return ""
    found = chardet.detect(data, max_bytes=len(data), prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    try:
        return data.decode(found["encoding"] or "binary")
    except (UnicodeError, LookupError):
        raise InputError("this is not text in a known encoding. Check its suffix, or save it as UTF-8.") from None


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file in one step, packing the data if its name ends in `.gz`."""
    if path.suffix.lower() == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    target = path.resolve()
    temporary = target.with_name(f".answerpick-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
