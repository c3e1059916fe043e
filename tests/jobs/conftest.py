import json

import pytest

from tests.jobs import toys

slang_pairs = pytest.fixture(toys.slang_pairs, scope="session")
code_chats = pytest.fixture(toys.code_chats, scope="session")
odd_forum = pytest.fixture(toys.odd_forum, scope="session")


@pytest.fixture
def jsonl(tmp_path):
    def write(records, name="given.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        return tmp_path / name

    return write
