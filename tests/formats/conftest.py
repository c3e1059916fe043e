import gzip
from pathlib import Path

import openpyxl
import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name, packed if the name ends in .gz."""

    def save(content, name="faq.csv", encoding="utf-8"):
        data = content.encode(encoding) if isinstance(content, str) else content
        path = tmp_path / name
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Save sheets of rows with a library that the product does not use. `edit` may change the book first."""

    def save(edit=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(book)
        book.save(tmp_path / "faq.xlsx")
        return tmp_path / "faq.xlsx"

    return save


@pytest.fixture(scope="session")
def samples():
    """A small FAQ in each format."""
    return Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def posts():
    """A few pairs, conversations and threads in each format."""
    return Path(__file__).parent / "posts"
