import asyncio

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from answerpick import Entry, duplicates, replies, threads
from answerpick.knowledge.asking import MAX_QUESTION
from answerpick.server import gate
from answerpick.server.access import door_of
from answerpick.server.settings import MAX_BATCH, MAX_BODY
from tests.server.calls import ask, ok

MESSAGES = [{"role": "user", "content": "Is flood damage covered by my policy?"}]
COMMENTS = [{"text": "Yes, but only with the flood add-on.", "author": "b"}, {"text": "Thanks!", "author": "a"}]
THREAD = {"id": "t", "title": "Is flood damage covered?", "author": "a", "comments": COMMENTS}


@pytest.mark.parametrize("question", ["stop my policy", "Can a parrot learn 2 languages?", "", "???", "🙂", "退保"])
def test_a_result_is_the_same_as_in_python(service, editor, question):
    assert ask(editor, question, top=10, explain=True) == service.kb.ask(question, top=10, explain=True).to_dict()


def test_a_filter_selects(service, asker):
    service.kb.add([Entry(kind, ["What is my excess?"], f"For {kind}.", {"product": kind}) for kind in ("car", "home")])
    assert ask(asker, "What is my excess?")["decision"] == "clarify"
    assert ask(asker, "What is my excess?", where={"product": "home"})["answer"] == "For home."


def test_a_body_needs_no_content_type(asker):
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert ok(asker.post("/v1/ask", content='{"question": "When is my premium due?"}', headers=form))["answer"]
    assert ok(asker.post("/v1/rank", content='{"question": "hail", "texts": ["Hail."]}', headers=form))["hits"]


def test_given_texts_are_ranked_and_not_logged(service, asker, editor):
    texts = ["Call us.", "Hail damage is covered."]
    ranked = ok(asker.post("/v1/rank", json={"question": "is hail covered", "texts": texts}))
    assert ranked == service.kb.rank("is hail covered", texts).to_dict()
    assert ranked["hits"][0]["id"] == "1"
    assert editor.get("/v1/log").text == ""


def test_duplicates_are_the_same_as_in_python(service, editor):
    questions = ["How do I cancel my policy?", "Who won the match?", "how do i cancel my policy"]
    found = ok(editor.post("/v1/duplicates/find", json={"question": questions[2]}))["matches"]
    assert found == [match.to_dict() for match in duplicates.find(service.kb, questions[2])]
    assert found[0]["id"] == "a"
    pairs = [{"a": questions[0], "b": other} for other in questions[1:]]
    compared = ok(editor.post("/v1/duplicates/compare", json={"pairs": pairs}))["comparisons"]
    assert [each["duplicate"] for each in compared] == [False, True]
    assert ok(editor.post("/v1/duplicates/groups", json={"questions": questions})) == {"groups": [[0, 2]]}


def test_replies_are_the_same_as_in_python(service, asker):
    candidates = ["Good night.", "Flood damage is covered by the add-on."]
    scores = ok(asker.post("/v1/replies/rank", json={"messages": MESSAGES, "candidates": candidates}))["scores"]
    assert scores == replies.rank(MESSAGES, candidates)
    suggested = ok(asker.post("/v1/replies/suggest", json={"messages": MESSAGES}))["suggestions"]
    assert suggested == [each.to_dict() for each in replies.suggest(service.kb, MESSAGES)]
    assert suggested[0]["id"] == "c"


def test_threads_are_the_same_as_in_python(asker):
    [labelled] = ok(asker.post("/v1/threads/label", json={"threads": [THREAD]}))["threads"]
    assert labelled == threads.label([THREAD])[0].to_dict()
    assert [comment["id"] for comment in labelled["comments"]] == ["0", "1"]


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/v1/ask", {"question": "x" * (MAX_QUESTION + 1)}, str(MAX_QUESTION)),
        ("/v1/ask", {"question": "x", "top": 0}, "top"),
        ("/v1/ask", {"question": "x", "tpo": 1}, "tpo"),
        ("/v1/ask", {"question": 7}, "question"),
        ("/v1/rank", {"question": "x", "texts": ["x"] * (MAX_BATCH + 1)}, str(MAX_BATCH)),
        ("/v2/rerank", {"query": "x", "documents": ["x"] * (MAX_BATCH + 1)}, str(MAX_BATCH)),
        ("/v1/duplicates/groups", {"questions": ["x"] * (MAX_BATCH + 1)}, str(MAX_BATCH)),
        ("/v1/replies/rank", {"messages": [{"role": "judge", "content": "x"}], "candidates": []}, "judge"),
        ("/v1/threads/label", {"threads": [THREAD] * (MAX_BATCH // 2 + 1)}, f"{MAX_BATCH:,}"),
        ("/v1/threads/label", {"threads": [{"id": "t"}]}, "title"),
    ],
)
def test_a_bad_request_is_told_its_fault(asker, path, body, cause):
    response = asker.post(path, json=body)
    assert response.status_code == 422
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize("body", [b"", b"{", b"\xff\xfe", b'{"question": "\\ud800"}', b"[" * 100_000], ids=len)
def test_a_body_that_is_not_json_text_is_refused(asker, body):
    response = asker.post("/v1/ask", content=body)
    assert response.status_code in (400, 422)
    assert response.json()["error"]["message"]


def test_a_large_body_is_refused_whether_or_not_it_declares_its_length(asker):
    body = b'{"question": "x"}'.ljust(MAX_BODY)
    assert asker.post("/v1/ask", content=body).status_code == 200
    assert asker.post("/v1/ask", content=body + b" ").status_code == 413
    assert asker.post("/v1/ask", content=iter([body, b" "])).status_code == 413


def test_bodies_that_never_end_are_cut_off_and_do_not_pile_up(asker, monkeypatch):
    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    async def send(count):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(asker.app), base_url="http://localhost") as client:
            return await asyncio.gather(*(client.post("/v1/rank", content=stalled()) for _ in range(count)))

    room = door_of("/v1/rank").most_in_hand
    with monkeypatch.context() as patch:
        patch.setattr(gate, "_BODY_SECONDS", 0.1)
        patch.setattr(gate, "_SLOWEST_BYTES_A_SECOND", 2**40)
        assert sorted(each.status_code for each in asyncio.run(send(room + 1))) == [408] * room + [503]
    ok(asker.post("/v1/rank", json={"question": "hail", "texts": ["Hail."]}))


def test_metrics_count_requests_and_hold_no_users_text(asker, editor):
    def value(name, **labels):
        families = text_string_to_metric_families(asker.get("/metrics").text)
        return sum(s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels))

    def counts():
        asked = value("answerpick_requests_total", route="/v1/ask", status="200")
        return asked, value("answerpick_decisions_total", decision="none")

    asked, declined = counts()
    ask(asker, "Can a parrot learn 2 languages?")
    editor.get("/v1/entries/parrot")
    editor.get("/parrot")
    assert counts() == (asked + 1, declined + 1)
    assert value("answerpick_entries") == 4
    assert "parrot" not in asker.get("/metrics").text


def test_the_description_says_which_key_each_request_needs(asker):
    paths = ok(asker.get("/openapi.json"))["paths"]
    assert paths["/v1/entries"]["get"]["security"] == [{"editor": []}]
    assert {"asker": []} in paths["/v1/ask"]["post"]["security"]
