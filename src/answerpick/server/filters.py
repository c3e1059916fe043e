"""Applies a caller's filters without telling an asker which metadata keys exist."""

from collections.abc import Sequence

import numpy as np

from answerpick.candidates import Flags
from answerpick.errors import InputError
from answerpick.records import Filter
from answerpick.search.index import Index


def allowed_rows(index: Index, filters: Sequence[Filter], *, editor: bool) -> Flags | None:
    """The rows of the entries that match any of `filters`, or all live rows if there are none."""
    try:
        masks = [mask for where in filters if where and (mask := index.allowed(where)) is not None]
    except InputError:
        if editor:
            raise
        raise InputError("No entry has a metadata key that the filter names. Check its spelling.") from None
    return np.logical_or.reduce(masks) if masks else index.alive
