"""Fixtures for the tests that need PostgreSQL."""

import pytest

from benchmarks import postgres


@pytest.fixture(scope="module")
def database():
    with postgres.started() as server:
        yield server


@pytest.fixture
def new_place(database):
    """Takes the place of the fixture that gives files."""
    database.start()
    return database.new_address
