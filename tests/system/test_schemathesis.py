import os
import subprocess
import sys
from pathlib import Path

from benchmarks.launching import launched

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# More examples, and other seeds, search further than a build has time for.
EXAMPLES, SEED = os.environ.get("FUZZ_EXAMPLES", "10"), os.environ.get("FUZZ_SEED", "1")


def test_no_generated_request_gets_a_5xx_or_a_reply_that_is_not_described(kb, tmp_path):
    with launched(tmp_path / "four.kb", "--workers", 1) as server:
        run = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                *("run", f"{server.url}/openapi.json", "--checks", CHECKS, "--phases", "examples,coverage,fuzzing"),
                *("--header", f"Authorization: {server.editor.headers['authorization']}"),
                *("--max-examples", EXAMPLES, "--seed", SEED, "--request-timeout", "300"),
                *("--suppress-health-check", "all", "--no-color"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout + run.stderr
        served = server.asker.get("/metrics").text
    assert 'route="/v1/threads/label",status="200"' in served
    assert 'status="5' not in served
