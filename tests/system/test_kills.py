import pytest

from benchmarks import kills
from tests.system.databases import database

KILLS = 24


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_kill_at_any_moment_leaves_the_old_state_or_the_new(kind, request, tmp_path):
    place = str(tmp_path / "killed.kb") if kind == "sqlite" else request.getfixturevalue("database").new_address()
    assert kills.survive(place, tmp_path, KILLS).total() == KILLS
