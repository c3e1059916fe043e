import re

import pytest

from answerpick import Entry
from answerpick.errors import InputError
from answerpick.server.access import checked_host, checked_origin
from tests.server.calls import ask, ok

QUESTION = {"question": "Is flood damage covered?"}
SITE = "https://www.example.com"
ANYWHERE = {"host": "0.0.0.0", "at": "http://192.0.2.7:8000"}
FOR_ASKERS = {"/v1/ask", "/v1/feedback", "/language/:query-knowledgebases"}
FOR_THE_TRUSTED = {"/v1/rank", "/v2/rerank", "/v1/threads/label", "/v1/replies/suggest", "/v1/replies/rank", "/metrics"}
FOR_THE_TRUSTED |= {"/v1/duplicates/find", "/v1/duplicates/compare", "/v1/duplicates/groups"}


@pytest.fixture
def admitted(asker):
    """Which of all the described paths let a client past the gate."""
    paths = ok(asker.get("/openapi.json"))["paths"]

    def admitted(client, **headers):
        return {
            path
            for path, operations in paths.items()
            for method in operations
            if client.request(method, re.sub("{.*}", "a", path), headers=headers).status_code not in (401, 403)
        }

    return admitted


def test_on_loopback_asking_needs_no_key_and_everything_else_needs_the_editors(admitted, asker, connect, service):
    expected = {"/health", *FOR_ASKERS, *FOR_THE_TRUSTED}
    assert admitted(asker) == admitted(connect(service.keys.asker)) == admitted(connect("a guess")) == expected
    assert len(service.kb) == 4


def test_off_loopback_asking_needs_a_key(admitted, connect, service):
    assert admitted(connect(**ANYWHERE)) == admitted(connect("a guess", **ANYWHERE)) == {"/health"}
    assert admitted(connect(host="0.0.0.0")) == {"/health"}
    assert admitted(connect(service.keys.asker, **ANYWHERE)) == {"/health", *FOR_ASKERS, *FOR_THE_TRUSTED}


def test_a_public_knowledge_base_opens_only_asking(admitted, connect):
    assert admitted(connect(public=True, **ANYWHERE)) == {"/health", *FOR_ASKERS}


def test_a_proxys_callers_are_not_local(admitted, asker, connect):
    assert admitted(asker, **{"x-forwarded-for": "192.0.2.9"}) == {"/health"}
    assert admitted(connect(hosts=frozenset({"answers.example.com"}), at="http://answers.example.com")) == {"/health"}


def test_a_host_name_that_was_not_allowed_is_refused_even_with_the_key(admitted, connect, service):
    assert admitted(connect(service.keys.editor, at="http://other.example.com:8000")) == set()
    assert admitted(connect(service.keys.editor, host="0.0.0.0", at="http://other.example.com:8000")) == set()


@pytest.mark.parametrize("origin", [SITE, "null", "http://127.0.0.1:9000"])
def test_a_page_on_another_origin_can_do_nothing(admitted, editor, origin):
    assert admitted(editor, origin=origin) == set()
    assert "access-control-allow-origin" not in editor.options("/v1/ask", headers={"origin": origin}).headers


def test_an_allowed_origin_may_only_ask_even_with_the_editor_key(admitted, connect, service):
    page = connect(service.keys.editor, origins=frozenset({SITE}))
    assert admitted(page, origin=SITE) == {"/health", *FOR_ASKERS}
    assert page.options("/v1/ask", headers={"origin": SITE}).headers["access-control-allow-origin"] == SITE
    assert page.options("/v1/entries", headers={"origin": SITE}).status_code == 403
    assert page.post("/v1/ask", json=QUESTION | {"explain": True}, headers={"origin": SITE}).status_code == 403


def test_an_asker_sees_the_first_question_and_only_allowed_metadata(service, connect, asker, editor):
    theirs = "my cellar at 12 High Street is under water"
    service.kb.add([Entry("c", ["Is flood damage covered?", theirs], "Yes.", {"product": "home", "owner": "legal"})])

    [hit] = ask(editor, theirs, top=1)["hits"]
    assert (hit["matched"], hit["metadata"]) == (theirs, {"product": "home", "owner": "legal"})
    [hit] = ask(asker, theirs, top=1)["hits"]
    assert (hit["matched"], hit["metadata"]) == ("Is flood damage covered?", {})

    shown = connect(shown_metadata=frozenset({"product"}))
    for path in ("/v1/ask", "/v1/duplicates/find", "/language/:query-knowledgebases"):
        response = shown.post(path, json={"question": "my cellar is under water", "top": 1})
        assert '"product":"home"' in response.text, path
        assert "High Street" not in response.text and "legal" not in response.text, path


def test_a_stranger_cannot_guess_hidden_metadata_with_a_filter(service, connect):
    service.kb.add([Entry("e", ["What is my excess?"], "£250", {"product": "car", "owner": "legal"})])
    stranger = connect(public=True, shown_metadata=frozenset({"product"}), **ANYWHERE)
    assert ask(stranger, "What is my excess?", where={"product": "car"})["answer"] == "£250"
    assert stranger.post("/v1/ask", json=QUESTION | {"where": {"owner": "legal"}}).status_code == 403


def test_an_unknown_filter_key_is_an_error_that_lists_keys_only_for_editors(service, asker, editor):
    service.kb.add([Entry("e", ["What is my excess?"], "£250", {"owner": "legal"})])
    for path in ("/v1/ask", "/v1/duplicates/find"):
        told, hidden = (each.post(path, json=QUESTION | {"where": {"colour": "red"}}) for each in (editor, asker))
        assert told.status_code == hidden.status_code == 422
        assert "owner" in told.text and "owner" not in hidden.text


def test_top_is_capped(service, asker, editor):
    service.kb.add([Entry(f"n{n}", [f"How do I cancel add-on {n}?"], f"Form {n}.") for n in range(30)])
    assert len(ask(asker, "cancel", top=10**6)["hits"]) == 10
    assert len(ok(asker.post("/v1/duplicates/find", json={"question": "cancel", "top": 10**6}))["matches"]) == 10
    assert len(ask(editor, "cancel", top=10**6)["hits"]) == 34


def test_origins_are_written_as_browsers_send_them():
    assert checked_origin("HTTPS://Www.Example.com:443/") == SITE
    assert checked_origin("http://localhost:3000") == "http://localhost:3000"


@pytest.mark.parametrize("text", ["*", "https://*.example.com", "https://example.com/help", "http://a:b"])
def test_a_wildcard_or_a_page_is_neither_an_origin_nor_a_host(text):
    for check in (checked_origin, checked_host):
        with pytest.raises(InputError, match="--allow-"):
            check(text)
