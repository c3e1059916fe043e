"""How much one file may hold. Readers check each limit before they spend the memory that it guards."""

from answerpick.errors import InputError

MAX_BYTES = 256 * 2**20
"""A file that is read whole, both as stored and once unpacked."""

MAX_DOCUMENT = 32 * 2**20
"""The same for Markdown, HTML and YAML, whose parsers need many times a file's size."""

MAX_ROWS = 2_000_000
"""A table's rows, a JSON file's objects, or a document's lines."""

MAX_CELLS = 20_000_000
"""A table's cells, empty ones included, or a JSON file's values."""

MAX_WORKBOOK_CELLS = 5_000_000
"""A workbook's cells, from A1 to the last that holds anything in each sheet."""

MAX_DEPTH = 100
"""Lists and objects inside one another."""


def check_size(size: int, what: str, *, document: bool = False) -> None:
    """Refuse `what` if its size in bytes is past the limit."""
    limit = MAX_DOCUMENT if document else MAX_BYTES
    if size > limit:
        raise InputError(f"{what} is over the limit of {limit / 2**20:g} MiB. Split it into smaller files.")


def check_rows(count: int, what: str = "rows") -> None:
    _check(count, MAX_ROWS, what)


def check_cells(count: int, what: str = "cells") -> None:
    _check(count, MAX_CELLS, what)


def check_workbook(cells: int, last: str) -> None:
    """Refuse a workbook of too many cells. `last` is the one that took it past the limit, if that is known."""
    if cells > MAX_WORKBOOK_CELLS:
        raise InputError(
            f"the workbook {f'reaches to cell {last}, which is' if last else 'is'} over the limit of "
            f"{MAX_WORKBOOK_CELLS:,} cells. Delete the unused rows and columns, or save it as CSV."
        )


def check_depth(depth: int, place: str) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{place} is nested too deeply; the limit is {MAX_DEPTH} levels. Simplify it.")


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"the file is over the limit of {limit:,} {what}. Delete any that are unused, or split the file."
        )
