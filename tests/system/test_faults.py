"""A full disk, a read-only folder, a file cut short and two writers: the old state or the new, and one message."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from answerpick import Entry, KnowledgeBase, StoreError
from tests.system.databases import database


def many(count, words=1):
    return [Entry(f"n{n}", [f"Can I renew add-on {n}?"], os.urandom(8 * words).hex(" ", 4)) for n in range(count)]


def written(path, entries):
    path.write_text("\n".join(json.dumps(entry.to_dict()) for entry in entries))
    return path


def started(*arguments, **options):
    command = [sys.executable, "-m", "answerpick", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@pytest.fixture
def small_disk():
    """A file system of 400 kB."""
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=400k,mode=777", "small", folder]
        if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("Mounting a file system needs root on Linux.")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_refuses_an_import_and_a_copy(small_disk, build, four, cli, tmp_path):
    kb, large = build(four, small_disk / "faq.kb", encoder="none"), build(many(400, 100), "large.kb", encoder="none")
    for arguments in (
        ["import", small_disk / "faq.kb", written(tmp_path / "large.jsonl", large.entries())],
        ["copy", "large.kb", small_disk / "faq.kb", "--replace"],
        ["copy", "large.kb", small_disk / "new.kb"],
    ):
        code, out, err = cli(*arguments)
        assert (code, out, err.count("\n"), "the disk is full" in err) == (2, "", 1, True)
        assert kb.entries() == four
    assert [file.name for file in small_disk.iterdir()] == ["faq.kb"]
    assert kb.add(many(3)).added


def test_a_full_disk_under_postgresql_refuses_an_edit(small_disk, database, four):
    [(owner,)] = database.run("SHOW data_directory")
    (space := small_disk / "space").mkdir()
    os.chown(space, Path(owner).stat().st_uid, -1)
    database.run(f"CREATE TABLESPACE small LOCATION '{space}'")
    place = f"{database.new_address()}&options=-cdefault_tablespace%3Dsmall"
    with KnowledgeBase.open(place, encoder="none") as kb:
        kb.add(four)
        with pytest.raises(StoreError, match="the disk is full"):
            kb.add(many(400, 100))
        assert (kb.entries(), kb.ask("flood").hits[0].id) == (four, "c")
    database.stop("immediate")  # Its files are about to go.


def test_a_full_cache_only_costs_time(small_disk, build, monkeypatch):
    expected = build(entries := many(400, 100), encoder="none").ask("renew add-on 7")
    monkeypatch.setenv("ANSWERPICK_CACHE", str(small_disk))
    assert build(entries, encoder="none").ask("renew add-on 7") == expected
    assert not list(small_disk.rglob("*.npy"))


def test_a_limit_on_file_size_refuses_an_import(build, four, tmp_path):
    kb, file = build(four, "faq.kb", encoder="none"), written(tmp_path / "large.jsonl", many(400, 100))
    limit = resource.RLIMIT_FSIZE, (400_000, 400_000)
    process = started("import", tmp_path / "faq.kb", file, preexec_fn=lambda: resource.setrlimit(*limit))
    out, err = process.communicate()
    assert (process.returncode, out, err.count("\n"), "free space" in err) == (2, "", 1, True)
    assert kb.entries() == four


@contextmanager
def unprivileged():
    """Root may write anywhere."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("file_mode", [0o444, 0o666])
def test_a_read_only_folder_answers_and_refuses_edits(build, tmp_path, monkeypatch, file_mode):
    expected = build(many(400), "faq.kb", encoder="none").ask("renew add-on 7")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(shutil.copy(tmp_path / "faq.kb", folder))
        file.chmod(file_mode)
        file.parent.chmod(0o555)
        monkeypatch.setenv("ANSWERPICK_CACHE", f"{folder}/cache")
        with unprivileged(), KnowledgeBase.open(file) as kb:
            assert kb.ask("renew add-on 7") == expected
            with pytest.raises(StoreError, match=r"is read-only\. Copy it"):
                kb.remove(["n7"])
            with pytest.raises(StoreError, match="cannot be opened"):
                kb.copy(file.with_name("backup.kb"))
        assert file.read_bytes() == (tmp_path / "faq.kb").read_bytes()


@pytest.mark.parametrize("kept", [0, 10, 100, 4096, 20_000, -4096, -100, -1])
def test_a_store_cut_short_gets_one_message_and_is_left_alone(build, tmp_path, cli, kept):
    build(many(400), "faq.kb", encoder="none").ask("cache the index")
    file = tmp_path / "faq.kb"
    file.write_bytes(cut := file.read_bytes()[:kept])
    for arguments in (["ask", file, "renew"], ["remove", file, "n1"], ["copy", file, "backup.kb"]):
        code, out, err = cli(*arguments)
        assert (code, out, err.count("\n"), "backup" in err) == (2, "", 1, True)
    assert (file.read_bytes(), Path("backup.kb").exists()) == (cut, False)


def test_two_importing_processes_both_land_whole(tmp_path):
    entries = many(2_000)
    files = [written(tmp_path / f"{half}.jsonl", entries[half::2]) for half in (0, 1)]
    processes = [started("import", tmp_path / "faq.kb", file, "--encoder", "none") for file in files]
    assert ["1,000 added" in process.communicate()[0] for process in processes] == [True, True]
    with KnowledgeBase.open(tmp_path / "faq.kb") as kb:
        assert (set(kb.entries()), len(kb.info().changes)) == (set(entries), 2)
        assert len(kb.ask("renew", top=3_000).hits) == 2_000


def test_questions_are_answered_while_a_long_write_locks_the_file(build, four, tmp_path, caplog):
    kb = build(four, "faq.kb", encoder="none")
    kb.ask("load the index")
    expected = kb.ask("flood")
    with closing(sqlite3.connect(tmp_path / "faq.kb", isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert [kb.ask("flood") for _ in range(20)] == [expected] * 20
    assert ["being changed" in record.message for record in caplog.records] == [True]
    build([Entry("e", ["Boats?"], "No.")], "faq.kb")
    assert kb.ask("Boats?").answer == "No."
