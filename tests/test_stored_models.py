import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from answerpick.matching import saving
from answerpick.runtime import manifest
from answerpick.runtime.models import load_encoder
from tests.jobs import toys

STORED = Path(__file__).resolve().parent / "stored"


@pytest.mark.parametrize("version", range(1, manifest.FORMAT + 1))
def test_a_model_folder_of_each_format_gives_the_vectors_that_it_did(version):
    folder = STORED / f"model-{version}"
    expected = json.loads((folder / "expected.json").read_bytes())
    vectors = load_encoder(str(folder)).questions(list(expected))
    assert vectors == pytest.approx(np.array(list(expected.values())), abs=0.03)


@pytest.mark.parametrize("version", range(1, saving.FORMAT + 1))
def test_each_jobs_learned_folder_of_each_format_still_knows_its_lesson(version, tmp_path):
    with tarfile.open(STORED / f"learned-{version}/folders.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for job, data in toys.BY_JOB.items():
        first, *_ = job.evaluate(data()[::7], model=tmp_path / job.__name__).values()
        assert first.value > 0.9


@pytest.mark.parametrize("name", [manifest.MANIFEST, manifest.GRAPH, manifest.TOKENIZER])
def test_a_model_file_cut_short_gets_one_message_and_changes_nothing(name, kb, cli, examples, tmp_path):
    file = shutil.copytree(STORED / "model-1", tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    before = kb.info()
    code, out, err = cli("import", "four.kb", examples / "insurance-faq.csv", "--encoder", "model")
    assert (code, out, err.count("\n"), "is damaged" in err) == (2, "", 1, True)
    assert kb.info() == before
