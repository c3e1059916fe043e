import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from answerpick import Entry, KnowledgeBase
from benchmarks.postgres import free_port

ENCODER = Path(__file__).resolve().parents[1] / "stored" / "model-1"
ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "disabled"}
HEAD = """
import sys, ray
cluster = ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100_000_000, _temp_dir=sys.argv[1])
print("\\naddress", cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""


@pytest.fixture(scope="module")
def cluster():
    """Its address, and its cache. With a home of its own it has no model, as another machine would not."""
    with tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True) as home:
        # Without this file Ray asks the clouds' metadata addresses where it is, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
        variables = os.environ | ON_LOOPBACK | {"HOME": home, "ANSWERPICK_CACHE": f"{home}/cache"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", HEAD, home], env=variables, process_group=0, **pipes) as head:
            try:
                address = next(line.split()[1] for line in head.stdout if line.startswith("address "))
                assert address.startswith("127.0.0.1:")
                yield address, Path(home, "cache")
                head.communicate(timeout=120)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(head.pid, signal.SIGKILL)


def test_a_cluster_encodes_exactly_as_this_machine_does(cluster, cli, examples, encoded, monkeypatch, build):
    for name, value in ON_LOOPBACK.items():
        monkeypatch.setenv(name, value)
    words = (examples / "insurance-faq.csv").read_text(encoding="utf-8").split()
    entries = [Entry(str(n), [" ".join(words[n : n + 6])], " ".join(words[n : n + 20])) for n in range(len(words) - 20)]
    Path("many.jsonl").write_text("\n".join(json.dumps(entry.to_dict()) for entry in entries))
    address, cache = cluster

    code, out, err = cli("import", "spread.kb", "many.jsonl", "--encoder", ENCODER, "--ray", address)
    assert (code, f"{len(entries):,} added" in out, encoded) == (0, True, []), err
    assert [file.read_bytes() for file in cache.rglob("model.onnx")] == [(ENCODER / "model.onnx").read_bytes()]
    with KnowledgeBase.open("spread.kb") as spread:
        here = build(entries, encoder=str(ENCODER))
        vectors = [kb.answerer().index.segments[0].columns.vectors for kb in (spread, here)]
        assert len(vectors[0]) > 512 * 8
        assert (vectors[0] == vectors[1]).all()


def test_a_cluster_that_is_not_there_gets_one_message_and_nothing_is_imported(cli, examples):
    for address in (f"127.0.0.1:{free_port()}", "yes"):
        code, out, err = cli("import", "new.kb", examples / "insurance-faq.csv", "--ray", address)
        assert (code, out, err.count("\n"), "cluster" in err, Path("new.kb").exists()) == (2, "", 1, True, False)
