"""The ask box, on a site of another origin."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from answerpick import Entry, KnowledgeBase
from answerpick.runtime.models import ENGLISH
from benchmarks.launching import eventually, launched
from tests.server.calls import waiting

MARKUP = "<img src=x onerror=alert(1)>"
ENTRIES = [
    Entry("flood", ["Is flood damage covered?"], MARKUP),
    Entry("car", ["What is my excess?"], "£250 on a car.", {"product": "car"}),
    Entry("home", ["What is my excess?"], "£100 on a home.", {"product": "home"}),
]


@contextmanager
def site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """The server, a site that it allows, and one that it does not."""
    folder, path = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("box") / "support.kb"
    with KnowledgeBase.open(path, encoder=ENGLISH) as kb:
        kb.add(ENTRIES)
    with (
        site(folder) as allowed,
        site(folder) as other,
        launched(path, "--workers", 1, "--allow-origin", allowed) as server,
    ):
        (folder / "index.html").write_text(f'<body><script src="{server.url}/ask.js"></script>')
        yield server, allowed, other


def ask_there(page, question):
    page.get_by_role("textbox").fill(question)
    page.keyboard.press("Enter")
    return page.locator("section")


def test_one_script_tag_answers_clarifies_declines_and_takes_feedback(page, sites):
    server, allowed, _ = sites
    page.goto(allowed)
    expect(ask_there(page, "Is flood damage covered?")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    page.get_by_role("button", name="No", exact=True).click()
    assert eventually(lambda: waiting(server.editor)) == [["Is flood damage covered?"]]

    ask_there(page, "What is my excess?").get_by_role("button", name="on a home").click()
    expect(page.locator("section p")).to_have_text("£100 on a home.")
    expect(ask_there(page, "Can a parrot learn 2 languages?")).to_contain_text("no answer")


def test_a_site_that_was_not_named_reads_nothing_and_logs_nothing(page, sites):
    server, _, other = sites
    page.goto(other)
    expect(ask_there(page, "Is flood damage covered here?")).to_contain_text("We cannot answer just now.")
    assert "covered here" not in server.editor.get("/v1/log").text
