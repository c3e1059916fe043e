import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from answerpick import Entry, KnowledgeBase
from answerpick.formats import read_entries
from answerpick.runtime import models
from tests.server.calls import ask, ok, waiting

FLOOD, PARROT = "Is flood damage covered?", "Can a parrot learn 2 languages?"
SHEET = "id,question,answer\np,Is my dog covered?,Only with pet cover.\n"


def reworded(editor, id, answer, version=None):
    entry = ok(editor.get(f"/v1/entries/{id}"))
    body = {"questions": entry["questions"], "answer": answer, "version": version or entry["version"]}
    return editor.put(f"/v1/entries/{id}", json=body)


def test_every_edit_shows_in_the_next_answer(asker, editor):
    entry = ok(editor.post("/v1/entries", json={"id": "pets/狗 1", "questions": [PARROT], "answer": "Ask a vet."}))
    assert ask(asker, PARROT)["answer"] == "Ask a vet."
    entry = ok(reworded(editor, entry["id"], "Café cover, £750"))
    assert ask(asker, PARROT)["answer"] == "Café cover, £750"
    ok(editor.delete(f"/v1/entries/{entry['id']}", params={"version": entry["version"]}))
    assert ask(asker, PARROT)["decision"] == "none"
    assert editor.get(f"/v1/entries/{entry['id']}").status_code == 404


def test_an_edit_from_elsewhere_shows_in_the_next_answer(service, asker):
    assert ask(asker, FLOOD)["answer"] == "Only with the flood add-on."
    with KnowledgeBase.open(service.settings.location) as other:
        other.add([Entry("c", [FLOOD], "Always.")])
    assert ask(asker, FLOOD)["answer"] == "Always."


def test_of_several_editors_with_one_version_only_one_succeeds(service, editor):
    version = ok(editor.get("/v1/entries/c"))["version"]
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda n: reworded(editor, "c", f"Answer {n}.", version).status_code, range(4)))
    assert sorted(statuses) == [200, 409, 409, 409]
    assert service.kb.get("c").answer == f"Answer {statuses.index(200)}."
    assert editor.delete("/v1/entries/c", params={"version": version}).status_code == 409


def test_leaving_out_the_version_overwrites_nothing(service, editor):
    assert editor.put("/v1/entries/c", json={"answer": "Mine."}).status_code == 409
    assert editor.post("/v1/entries", json={"id": "c", "answer": "Mine."}).status_code == 409
    assert service.kb.get("c").answer == "Only with the flood add-on."


def test_only_the_latest_change_can_be_undone(service, editor):
    ok(reworded(editor, "c", "Always."))
    first = ok(editor.get("/v1/changes"))["undoable"]
    ok(reworded(editor, "c", "Never."))
    history = ok(editor.get("/v1/changes", params={"id": "c"}))
    assert history["changes"][0]["before"]["answer"] == "Always."
    assert editor.post("/v1/undo", json={"change": first}).status_code == 409
    ok(editor.post("/v1/undo", json={"change": history["undoable"]}))
    assert service.kb.get("c").answer == "Always."


def test_entries_are_paged_and_searched(editor):
    page = ok(editor.get("/v1/entries", params={"offset": 1, "limit": 2}))
    assert (page["total"], [entry["id"] for entry in page["entries"]]) == (4, ["b", "c"])
    for search in ("d", "monthly payment date"):
        assert ok(editor.get("/v1/entries", params={"search": search}))["entries"][0]["id"] == "d"


def test_a_replay_lists_the_answers_that_would_change_and_saves_nothing(service, asker, editor):
    for question in (FLOOD, FLOOD, PARROT, "When is my premium due?"):
        ask(asker, question)
    replay = ok(editor.post("/v1/replay", json={"id": "c", "entry": {"questions": [PARROT], "answer": "Ask a vet."}}))
    assert replay["replayed"] == 3
    assert [(each["times"], each["before"]["answer"], each["after"]["answer"]) for each in replay["changed"]] == [
        (2, "Only with the flood add-on.", None),
        (1, None, "Ask a vet."),
    ]
    assert service.kb.get("c").questions == (FLOOD,)


def test_an_upload_is_previewed_and_then_imported(service, asker, editor):
    preview = ok(editor.post("/v1/import", params={"name": "pets.csv", "preview": True}, content=SHEET))
    assert (preview["report"]["added"], preview["sample"][0]["answer"]) == (["p"], "Only with pet cover.")
    assert service.kb.get("p") is None
    confirmation = {"name": "pets.csv", "after": preview["change"]}
    ok(editor.post("/v1/import", params=confirmation, content=SHEET))
    assert ask(asker, "Is my dog covered?")["answer"] == "Only with pet cover."
    assert editor.post("/v1/import", params=confirmation, content=SHEET).status_code == 409
    assert not list((service.folder / "uploads").iterdir())


def test_an_upload_updates_the_file_of_that_name_and_keeps_editors_phrasings(service, editor, tmp_path):
    (tmp_path / "pets.csv").write_text(SHEET)
    service.kb.import_files([tmp_path / "pets.csv"])
    ok(editor.post("/v1/review/attach", json={"id": "p", "questions": ["my puppy is ill"]}))
    ok(editor.post("/v1/import", params={"name": "pets.csv"}, content=SHEET.replace("Only with pet cover", "Yes")))
    assert service.kb.get("p") == Entry("p", ["Is my dog covered?", "my puppy is ill"], "Yes.")


@pytest.mark.parametrize("name", ["../editor.key", "broken.xlsx", "faq.exe", "长" * 100 + ".csv"], ids=len)
def test_a_bad_upload_is_refused_without_naming_the_servers_folders(service, editor, name):
    response = editor.post("/v1/import", params={"name": name}, content=b"PK\x03\x04\x00")
    assert response.status_code == 422
    assert str(service.folder) not in response.text


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_an_export_has_the_entries_and_nothing_from_the_log(service, asker, editor, tmp_path, format):
    service.kb.add([Entry("e", ["<img src=x onerror=alert(1)>"], '=HYPERLINK("x")')])
    ask(asker, PARROT)
    (file := tmp_path / f"out.{format}").write_bytes(editor.get("/v1/export", params={"format": format}).content)
    assert list(read_entries(file).entries) == service.kb.entries()


def test_a_declined_question_is_reviewed_attached_and_then_answered(asker, editor):
    assert ask(asker, PARROT)["decision"] == "none"
    assert waiting(editor) == [[PARROT]]
    ok(editor.post("/v1/review/attach", json={"id": "b", "questions": [PARROT]}))
    result = ask(asker, PARROT)
    assert (result["decision"], result["hits"][0]["id"]) == ("answer", "b")
    assert waiting(editor) == []


def test_review_groups_by_meaning_with_the_commonest_first(asker, editor):
    password = ["How do I reset my password?", "How can I reset my password?"]
    for question in (PARROT, PARROT, FLOOD, password[0], password[0], password[1]):
        ask(asker, question)
    assert waiting(editor) == [password, [PARROT]]


def test_a_dismissed_question_returns_but_one_ruled_out_of_scope_does_not(asker, editor):
    ask(asker, PARROT)
    ok(editor.post("/v1/review/dismiss", json={"questions": [PARROT]}))
    assert waiting(editor) == []
    ask(asker, PARROT)
    assert waiting(editor) == [[PARROT]]
    ok(editor.post("/v1/examples", json={"examples": [{"question": PARROT, "ids": []}]}))
    ask(asker, PARROT)
    assert waiting(editor) == []


def test_askers_feedback_teaches_nothing_until_it_is_approved(asker, editor):
    before = ask(asker, "stop my policy")
    for feedback in ({"question": "stop my policy", "right": True}, {"question": FLOOD, "right": False}):
        assert ok(asker.post("/v1/feedback", json=feedback | {"id": "c"})) == {"status": "review"}
    assert ask(asker, "stop my policy") == before
    assert editor.get("/v1/examples").text == ""
    assert [FLOOD] in waiting(editor)
    [confirmed] = ok(editor.get("/v1/review"))["confirmed"]

    example = {"question": confirmed["question"], "ids": [confirmed["entry"]["id"]]}
    ok(editor.post("/v1/examples", json={"examples": [example]}))
    assert json.loads(editor.get("/v1/examples").text) == {"question": "stop my policy", "ids": ["c"]}
    assert ok(editor.get("/v1/review"))["confirmed"] == []


def test_an_editors_right_is_an_example_at_once(editor):
    feedback = {"question": "stop my policy", "id": "a", "right": True}
    assert ok(editor.post("/v1/feedback", json=feedback)) == {"status": "example"}
    assert editor.post("/v1/feedback", json=feedback | {"id": "gone"}).status_code == 404
    assert json.loads(editor.get("/v1/examples").text) == {"question": "stop my policy", "ids": ["a"]}


def test_asking_writes_to_the_log_and_never_to_the_knowledge_base(service, asker, editor):
    file = service.folder.with_suffix("")
    before = file.read_bytes()
    ask(asker, PARROT)
    ok(asker.post("/v1/feedback", json={"question": FLOOD, "id": "c", "right": False}))
    logged = [json.loads(line) for line in editor.get("/v1/log").text.splitlines()]
    assert [(each["question"], each["event"]) for each in logged] == [(PARROT, "none"), (FLOOD, "wrong")]
    assert file.read_bytes() == before
    ok(editor.delete("/v1/log"))
    assert b"parrot" not in (service.folder / "questions.db").read_bytes()


def test_stray_questions_in_review_load_no_second_encoder(asker, editor, monkeypatch):
    loaded, load = set(), models.model_folder
    monkeypatch.setattr(models, "model_folder", lambda name: loaded.add(name) or load(models.ENGLISH))
    strays = ["parrot language school fees", "怎样教鹦鹉说话", PARROT]
    for question in strays:
        ask(asker, question)
    assert sorted(waiting(editor)) == sorted([question] for question in strays)
    assert loaded == {models.ENGLISH}
