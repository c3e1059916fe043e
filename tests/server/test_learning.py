from answerpick import Entry
from tests.server.calls import ask, finished, ok

QUESTION = "a stone cracked my windscreen"


def test_learning_is_swapped_in_whole_while_questions_are_answered(service, asker, editor, examples):
    service.kb.remove(["a", "b", "c", "d"])
    service.kb.import_files([examples / "insurance-faq.csv"])
    labelled = (examples / "insurance-questions.csv").read_bytes()
    count = ok(editor.post("/v1/examples/import", params={"name": "questions.csv"}, content=labelled))["examples"]
    before, during = ask(asker, QUESTION), []

    assert editor.post("/v1/learn", json={"max_error": 0.2}).status_code == 202
    assert editor.post("/v1/learn").status_code == 409
    ok(editor.post("/v1/entries", json={"id": "b", "answer": "Parrots can learn two languages."}))
    edited = ask(asker, QUESTION)

    def answered_meanwhile():
        during.append(ask(asker, QUESTION))

    assert finished(editor, "/v1/learn", answered_meanwhile)["adopted"]
    after = ask(asker, QUESTION)
    assert after != before
    assert during and all(result in (edited, after) for result in during)
    info = ok(editor.get("/v1/info"))
    assert (info["learned"], info["max_error"], info["examples"]) == (True, 0.2, count)
    assert service.kb.get("b")


def test_quality_has_the_curve_and_the_conflicts(service, editor):
    service.kb.add([Entry("e", ["Is flood damage covered?"], "Never.")])
    labels = {"how do I cancel my policy": ["a"], "when do I pay my premium": ["d"], "how to file a claim": ["a"]}
    ok(editor.post("/v1/examples", json={"examples": [{"question": q, "ids": ids} for q, ids in labels.items()]}))
    ok(editor.post("/v1/quality"))
    quality = finished(editor, "/v1/quality")
    assert (quality["curve"][-1]["answered"], round(quality["curve"][-1]["wrong"], 2)) == (1, 0.33)
    assert ("conflict", {"c", "e"}) in [(each["kind"], {each["id"], each["other"]}) for each in quality["clashes"]]
