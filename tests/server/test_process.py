"""`answerpick serve` as a process, on a real socket."""

import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

import psutil
import pytest

from answerpick import KnowledgeBase
from answerpick.server.settings import MAX_BODY
from benchmarks.launching import PATIENCE_SECONDS, eventually, launched
from tests.server.calls import ask, ok

FLOOD = "Is flood damage covered?"
KEY = "a-key-that-its-owner-chose"


@pytest.fixture
def path(kb, tmp_path):
    return tmp_path / "four.kb"


def begin_asking(server, length):
    """A connection on which the server has been told the length of a body, and not yet sent it."""
    connection = socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS)
    head = f"POST /v1/ask HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\nExpect: 100-continue\r\n\r\n"
    connection.sendall(head.encode())
    return connection


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_it_listens_on_loopback_and_after_sigterm_finishes_the_request_in_hand(path):
    body = b'{"question": "When is my premium due?"}'
    with launched(path, "--workers", 1) as server, begin_asking(server, len(body)) as connection:
        process = psutil.Process(server.process.pid)

        def listening():
            return [each.laddr.ip for each in process.net_connections() if each.status == psutil.CONN_LISTEN]

        assert set(listening()) == {"127.0.0.1"}
        assert server.console == f"{server.url}/#key={(server.private / 'editor.key').read_text().strip()}"
        assert b"100 Continue" in connection.recv(1000)
        for each in (process, *process.children()):  # As a service manager does.
            each.terminate()
        eventually(lambda: not listening())
        connection.sendall(body)
        assert b"On the first of each month." in connection.makefile("rb").read()
        assert server.process.wait(PATIENCE_SECONDS) == 0
    assert b"When is my premium due?" in (server.private / "questions.db").read_bytes()


def test_too_much_is_refused_at_once_and_a_dead_worker_is_replaced(path):
    with launched(path, "--workers", 1) as server, ThreadPoolExecutor(40) as pool:
        with begin_asking(server, MAX_BODY + 1) as connection:
            assert connection.recv(1000).startswith(b"HTTP/1.1 413")

        [worker] = psutil.Process(server.process.pid).children()
        worker.suspend()
        try:
            body = {"question": FLOOD + " " * 2_000}
            sent = [pool.submit(server.asker.post, "/v1/ask", json=body) for _ in range(40)]
            refused = next(as_completed(sent)).result()
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
            ok(server.asker.get("/health"))
        finally:
            worker.resume()
        assert {each.result().status_code for each in sent} == {200, 503}

        worker.kill()
        eventually(lambda: has_ended(worker))
        assert ask(server.asker, FLOOD)["decision"] == "answer"


def test_acknowledged_edits_outlive_kill_9_and_the_workers_do_not(path):
    with launched(path, "--workers", 2, "--no-log", environment={"ANSWERPICK_EDITOR_KEY": KEY}) as server:
        assert KEY not in server.console
        workers = psutil.Process(server.process.pid).children()
        assert len(workers) == 2
        for number in range(5):
            ok(server.editor.put(f"/v1/entries/n{number}", json={"questions": [f"Form {number}?"], "answer": "Here."}))
            assert ask(server.asker, f"Form {number}?")["hits"][0]["id"] == f"n{number}"
        assert server.editor.get("/v1/log").text == ""
        server.process.kill()
        eventually(lambda: all(map(has_ended, workers)))
    with KnowledgeBase.open(path) as reopened:
        assert all(reopened.get(f"n{number}") for number in range(5))


def test_a_missing_knowledge_base_or_a_taken_port_is_one_clear_message(cli, path):
    missing = cli("serve", "nothing.kb")
    assert missing.code == 2 and "answerpick import" in missing.err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cli("serve", path, "--port", taken.getsockname()[1])
    assert refused.code == 2 and "--port" in refused.err


@pytest.mark.parametrize("job", ["duplicates", "replies", "threads"])
def test_a_folder_that_holds_no_model_stops_the_start(cli, path, tmp_path, job):
    (folder := tmp_path / "empty").mkdir()
    refused = cli("serve", path, "--port", 0, f"--{job}-model", folder)
    assert refused.code == 2 and "empty" in refused.err
