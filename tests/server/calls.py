"""The requests that many tests make."""

from benchmarks.launching import eventually


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def ask(client, question, **fields):
    return ok(client.post("/v1/ask", json={"question": question, **fields}))


def waiting(editor):
    """The questions in Review, group by group."""
    return [[each["question"] for each in group["questions"]] for group in ok(editor.get("/v1/review"))["groups"]]


def finished(editor, path, meanwhile=lambda: None):
    """The result of a background task."""

    def ended():
        meanwhile()
        return ok(editor.get(path))["state"] != "running"

    eventually(ended)
    status = ok(editor.get(path))
    assert status["state"] == "done", status
    return status["result"]
