"""Damaged samples must give entries or a clear error. FUZZ_ROUNDS sets the number of tries for each."""

import io
import os
import random
import shutil
import zipfile
from functools import partial
from pathlib import Path

import pytest

from answerpick.errors import InputError
from answerpick.formats import read_entries, read_examples, write_entries
from answerpick.formats.conversations import read_conversations
from answerpick.formats.pairs import read_pairs
from answerpick.formats.threads import read_threads

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "30"))
SAMPLES = sorted(path.name for path in (Path(__file__).parent / "samples").iterdir())
FOLDER = Path(__file__).parent / "posts"
POSTS = sorted(path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.*"))
PIECES = b'" , \t \n \r \0 [ ] { } [] {} null 1e999 -1 : # ``` <!-- --> </ &a *a \\ \\ud800 ? | 99999999999'.split(b" ")


def damaged(data, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        quoted = data.find(b'"', start), data.find(b'"', data.find(b'"', start) + 1) + 1
        start, end = chance.choice([(start, start), (start, start + chance.randrange(30)), quoted])
        copied = data[(other := chance.randrange(len(data) + 1)) : other + chance.randrange(60)]
        data = data[:start] + chance.choice([b"", copied, *chance.sample(PIECES, 3)]) + data[end:]
    return data


def fuzz(target, damage, *reads):
    chance, refusals = random.Random(0), 0
    for _ in range(ROUNDS):
        target.write_bytes(damage(chance))
        for read in reads:
            try:
                read()
            except InputError as error:
                assert str(error).startswith(str(target.parent)) and str(error).endswith(".")
                refusals += 1
    assert refusals < ROUNDS * len(reads), "the damage left nothing readable, so it tested little"


@pytest.mark.parametrize("name", [*SAMPLES, "exported.md", "exported.html"])
def test_a_damaged_sample_gives_entries_or_a_clear_error(samples, tmp_path, name):
    path = tmp_path / name
    if name not in SAMPLES:
        write_entries(path, read_entries(samples / "faq.csv").entries)
    data = (samples / name if name in SAMPLES else path).read_bytes()
    fuzz(path, lambda chance: damaged(data, chance), lambda: read_entries(path), lambda: read_examples(path))


def test_damaged_xml_in_a_workbook_gives_entries_or_a_clear_error(workbook):
    def share(book):
        book["A"]["B2"].number_format = '"£"#,##0.00'
        book["A"].merge_cells("B2:B3")

    path = workbook(share, A=[["question", "answer"], ["Fee?", 15], ["Cost?"]])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if "theme" not in name}

    def damage(chance):
        chosen, stream = chance.choice([name for name in parts if name.startswith("xl/")]), io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, damaged(part, chance) if name == chosen else part)
        return stream.getvalue()

    fuzz(path, damage, lambda: read_entries(path))


@pytest.mark.parametrize("name", ["corpus.jsonl", "queries.jsonl", "qrels/test.tsv"])
def test_a_damaged_beir_folder_gives_records_or_a_clear_error(saved, tmp_path, name):
    (tmp_path / "qrels").mkdir()
    saved('{"_id": "d", "title": "Floods", "text": "With the add-on.", "metadata": {}}\n', "corpus.jsonl")
    saved('{"_id": "q", "text": "Is water damage covered?"}\n', "queries.jsonl")
    judged = saved("query-id\tcorpus-id\tscore\nq\td\t1\n", "qrels/test.tsv")
    data = (path := tmp_path / name).read_bytes()
    read = (lambda: read_entries(tmp_path)) if name == "corpus.jsonl" else (lambda: read_examples(judged))
    fuzz(path, lambda chance: damaged(data, chance), read)


@pytest.mark.parametrize("name", POSTS)
def test_damaged_posts_give_records_or_a_clear_error(posts, tmp_path, name):
    path = shutil.copytree(posts, tmp_path / "posts") / name
    if name == "gold.txt":
        reads = [partial(read_threads, posts / "threads.jsonl", [path])]
    elif name.startswith("dump"):
        reads = [partial(read, path.parent) for read in (read_entries, read_pairs, read_threads)]
    else:
        reads = [
            partial(read, path) for read in (read_pairs, read_threads, lambda file: list(read_conversations(file)))
        ]
    fuzz(path, partial(damaged, path.read_bytes()), *reads)
