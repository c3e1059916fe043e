"""A new user's install, whose libraries may be newer than those that the development tools allow."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


def test_all_four_jobs_and_the_console_work_from_a_wheel_without_torch(tmp_path, examples):
    def run(*command):
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def first(*arguments):
        return json.loads(run(programs / "answerpick", *arguments, "--json").splitlines()[0])

    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    programs = tmp_path / "env/bin"
    run(os.environ.get("INSTALL_PYTHON", sys.executable), "-m", "venv", "env")
    run(programs / "pip", "wheel", "--quiet", "--no-deps", os.environ.get("INSTALL_SOURCE", ROOT))
    run(programs / "pip", "install", "--quiet", *tmp_path.glob("*.whl"))
    files = [file for file in (tmp_path / "env").rglob("*") if not file.is_symlink()]
    assert not any(file.name == "torch" and file.parent.name == "site-packages" for file in files)
    assert sum(file.stat().st_size for file in files) < 600e6

    first("import", "support.kb", examples / "insurance-faq.csv")
    assert first("ask", "support.kb", "a stone cracked my windscreen")["hits"][0]["id"] == "windscreen"
    assert first("ask", examples / "insurance-faq-zh.csv", "行李丢了怎么办")["decision"] == "answer"
    assert "P@1" in first("learn", "support.kb", examples / "insurance-questions.csv")["new"]
    assert first("duplicates", "compare", examples / "pairs.csv")["duplicate"]
    assert first("replies", "suggest", "support.kb", examples / "chats.jsonl")["suggestions"][0]["id"] == "windscreen"
    assert first("threads", "label", examples / "forum.jsonl")["verdict"] == "yes"

    command = [programs / "answerpick", "serve", "support.kb", "--port", "0", "--workers", "1", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"main.js" in direct.open(url, timeout=60).read()
            assert b"windscreen" in direct.open(f"{url}/v1/ask", b'{"question": "cracked glass"}', 60).read()
        finally:
            server.terminate()
