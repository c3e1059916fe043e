"""Segments as folders of arrays, which are memory-mapped, and written without holding the largest in memory."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import IO, Any, get_type_hints

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from answerpick.search.segment import Columns, Segment

UNREADABLE = (OSError, EOFError, ValueError)
"""What loading raises if a file is missing or cut short."""
_PARTS: dict[str, Any] = get_type_hints(Segment)


def save(folder: Path, parts: Iterable[Columns], base: Segment | None = None) -> None:
    """Write the segment of all these entries, of which there must be some."""
    lengths: dict[str, int] = {}
    with ExitStack() as stack:
        files = {f.name: stack.enter_context(_file(folder, "columns", f.name).open("wb")) for f in fields(Columns)}
        for part in parts:
            for name, values in vars(part).items() if len(part.keys) else ():
                lengths[name] = _append(files[name], values, lengths.get(name, 0))
    segment = Segment.of(_mapped(folder, "columns"), base)
    for name in _PARTS.keys() - {"columns"}:
        for field in fields(_PARTS[name]):
            np.save(_file(folder, name, field.name), getattr(getattr(segment, name), field.name))


def load(folder: Path) -> Segment:
    return Segment(*(_mapped(folder, name) for name in _PARTS))


def _append(file: IO[bytes], values: NDArray[Any], before: int) -> int:
    """NumPy leaves room in a header for the first dimension to grow, so it is rewritten in place."""
    shape = (before + len(values), *values.shape[1:])
    file.seek(0)
    npy.write_array_header_1_0(
        file, {"descr": npy.dtype_to_descr(values.dtype), "fortran_order": False, "shape": shape}
    )
    file.seek(0, 2)
    file.write(values.tobytes())
    return shape[0]


def _mapped(folder: Path, name: str) -> Any:
    kind = _PARTS[name]
    return kind(*(np.asarray(np.load(_file(folder, name, field.name), mmap_mode="r")) for field in fields(kind)))


def _file(folder: Path, part: str, name: str) -> Path:
    return folder / (f"{name}.npy" if part == "columns" else f"{part}.{name}.npy")
