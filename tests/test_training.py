import gzip
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from answerpick import Entry, Example, InputError, KnowledgeBase, ModelError, neural
from answerpick.baselines.dependence import DependenceModel
from answerpick.baselines.wordvectors import WordVectors
from answerpick.neural.data import Corpus, Labelled
from answerpick.neural.loading import load_corpus
from answerpick.neural.selection import Selection

SMALL = {
    "tokens": "word",
    "embeddings": "random",
    "embedding_size": 8,
    "hidden": 16,
    "filters": 32,
    "batch": 16,
    "patience": 0,
}
SETTINGS = [item for key, value in SMALL.items() for item in ("--set", f"{key}={value}")]
CODES = {"billing": "walrus", "claims": "trumpet", "renewals": "meadow", "travel": "granite"}
ENTRIES = [Entry(team, [], f"Write to the {team} team.") for team in CODES]


def asked(numbers):
    return [Example(f"ticket {n} about {code}", [team]) for n in numbers for team, code in CODES.items()]


CORPUS = Corpus.of(ENTRIES, asked(range(12)))


def weights(trained):
    return trained.network.state_dict()


def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path):
    def interrupt(task, done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    options = SMALL | {"epochs": 6, "dropout": 0.2, "loss": "hinge", "negatives": "random"}
    whole = neural.train("qacnn-2", CORPUS, tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        neural.train("qacnn-2", CORPUS, tmp_path / "broken", progress=interrupt, **options)
    with pytest.raises(InputError, match="--resume"):
        neural.train("qacnn-2", CORPUS, tmp_path / "broken", **options)
    with pytest.raises(InputError, match="same ones"):
        neural.train("qacnn-2", CORPUS, tmp_path / "broken", resume=True, **options | {"seed": 1})
    resumed = neural.train("qacnn-2", CORPUS, tmp_path / "broken", resume=True, **options)
    assert [check.loss for check in resumed.history.checks] == [check.loss for check in whole.history.checks]
    assert all(torch.equal(value, weights(whole)[name]) for name, value in weights(resumed).items())


def test_training_stops_early_and_keeps_the_best(tmp_path, monkeypatch):
    scores, states = iter([0.1, 0.9, 0.5, 0.4, 1.0]), []
    monkeypatch.setattr(
        Selection, "validate", lambda task: states.append(task._network.embedding.clone()) or next(scores)
    )
    trained = neural.train("qacnn-2", CORPUS, tmp_path, **SMALL | {"epochs": 50, "patience": 2})
    assert len(trained.history.checks) == 4
    assert torch.equal(trained.network.embedding, states[1])


def test_a_loss_that_is_not_a_number_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    loss, steps = Selection.loss, iter(range(99))
    monkeypatch.setattr(Selection, "loss", lambda *given: loss(*given) * (float("nan") if next(steps) == 7 else 1))
    with pytest.raises(ModelError, match=r"step 8.*last good checkpoint"):
        neural.train("qacnn-2", CORPUS, tmp_path, **SMALL)
    assert all(value.isfinite().all() for value in load_file(tmp_path / "checkpoint.safetensors").values())
    assert not (tmp_path / "answerpick.json").exists()


def write_examples(path, examples):
    Path(path).write_text("".join(json.dumps({"question": e.question, "ids": e.ids}) + "\n" for e in examples))
    return path


def test_two_processes_train_one_model(build, tmp_path):
    build(ENTRIES, "teams.kb", encoder="none")
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    train = [
        "train",
        "qacnn-2",
        "teams.kb",
        "--examples",
        write_examples(tmp_path / "q.jsonl", asked(range(12))),
        "--out",
        "model",
    ]
    options = ["--json", *SETTINGS, "--set", "epochs=30", "--set", "rate=0.02"]
    done = subprocess.run(
        [*torchrun, "-m", "answerpick", *train, *options], cwd=tmp_path, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["best"]["score"], report["checks"][-1]["step"]) == (1, 30 * 2)


def test_a_trained_network_is_a_signal_that_needs_no_torch(cli, build):
    build(ENTRIES, "teams.kb", encoder="none")
    write_examples("seen.jsonl", asked(range(12)))
    trained = cli(
        "train",
        "qacnn-2",
        "teams.kb",
        "--examples",
        "seen.jsonl",
        "--out",
        "net",
        *SETTINGS,
        "--set",
        "epochs=40",
        "--set",
        "rate=0.02",
    )
    assert "100.0%" in trained.out
    assert "used to train a network" in cli("learn", "teams.kb", "seen.jsonl", "--signal", "net").out
    assert (
        "now in use" in cli("learn", "teams.kb", write_examples("all.jsonl", asked(range(30))), "--signal", "net").out
    )
    command = [sys.executable, "-X", "importtime", "-m", "answerpick", "ask", "teams.kb", "about meadow", "--explain"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert re.search(r"renewals: .*signal 1", done.stdout, re.S)
    assert not re.search(r"\| +torch$", done.stderr, re.M)


def test_without_the_extra_train_names_the_install_command(cli, monkeypatch, examples):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert all(name in cli("train", "--list").out for name in neural.PRESETS)
    code, _, err = cli("train", "qacnn-2", examples / "insurance-faq.csv", "--out", "net")
    assert code == 2
    assert "pip install '.[train]'" in err


@pytest.mark.parametrize("option", ["filters=0", "filters=many", "loss=other", "colour=red", "rate=nan", "widths"])
def test_a_bad_option_is_refused(cli, examples, option):
    assert cli("train", "qacnn-2", examples / "insurance-faq.csv", "--out", "net", "--set", option).code == 2


def test_data_with_no_usable_pair_is_refused():
    with pytest.raises(InputError, match="no usable pairs"):
        Corpus.of(ENTRIES, [Example("out of scope")])


def test_the_flattened_form_is_read(tmp_path):
    lines = [
        "1 qid:0 is_it_on_<a>_<a>_ yes_it_is_<a>_",
        "0 qid:0 is_it_on_<a>_ never_<a>_",
        "1 qid:1 who_<a> 保_险",
        "1 qid:2 why_ because",
    ]
    (tmp_path / "train").write_text("\r\n".join(lines), encoding="utf-8")
    corpus = load_corpus(tmp_path / "train")
    assert corpus.answers == ["yes it is", "never", "保 险", "because"]
    assert {*corpus.train, *corpus.valid} == {Labelled("is it on", (0,)), Labelled("who", (2,)), Labelled("why", (3,))}
    (tmp_path / "train").write_text("\n".join([*lines, "1 qid:3 lonely"]), encoding="utf-8")
    with pytest.raises(InputError, match="line 5"):
        load_corpus(tmp_path / "train")


VECTORS = {"Walrus": [1.0, 2.0], "billing": [1.0, 2.5], "travel": [-2.0, 0.0], "granite": [-3.0, 0.5]}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()).encode()
FILES = {
    "glove.txt.gz": gzip.compress(GLOVE),
    "word2vec.txt": b"4 2\n" + GLOVE.replace(b"\n", b" \r\n"),
    "word2vec.bin": b"4 2\n" + b"".join(f"{w} ".encode() + struct.pack("<2f", *v) + b"\n" for w, v in VECTORS.items()),
}


@pytest.mark.parametrize("name", FILES)
def test_embeddings_start_from_a_file_of_the_right_size(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    options = SMALL | {"embeddings": tmp_path / name, "freeze_embeddings": True, "epochs": 1}
    with pytest.raises(InputError, match="embedding_size=2"):
        neural.train("qacnn-2", CORPUS, tmp_path / "net", **options)
    network = neural.train("qacnn-2", CORPUS, tmp_path / "net", **options | {"embedding_size": 2}).network
    rows = network.embedding[[network.tokenizer.token_to_id(word.lower()) for word in VECTORS]]
    assert (rows / rows[0, 0]).numpy() == pytest.approx(np.array(list(VECTORS.values())))
    (tmp_path / name).write_bytes(FILES[name][:-7])
    with pytest.raises(InputError, match="not a whole"):
        neural.train("qacnn-2", CORPUS, tmp_path / "cut", **options | {"embedding_size": 2})


def test_chinese_is_read_by_character(examples, tmp_path):
    options = SMALL | {"tokens": "auto", "epochs": 1}
    network = neural.train("qacnn-2", examples / "insurance-faq-zh.csv", tmp_path, **options).network
    assert network.tokenizer.encode("退保 手续").tokens == [*"退保手续"]


def test_the_documented_network_trains_and_serves(cli, examples):
    Path("examples").symlink_to(examples)
    exec(
        re.findall(r"```python\n(.*?)```", (examples.parent / "docs/networks.md").read_text(encoding="utf-8"), re.S)[0],
        {},
    )
    with KnowledgeBase.from_file(examples / "insurance-faq.csv", encoder="mean-model") as kb:
        assert kb.ask("is damage by flood covered").hits[0].id == "flood"


def test_the_word_vector_baseline_matches_by_meaning(tmp_path):
    (tmp_path / "glove.txt").write_bytes(GLOVE)
    model = WordVectors(["billing walrus", "travel granite", "nothing known"], tmp_path / "glove.txt")
    assert model.scores("walrus").argmax() == 0
    assert model.scores("unknown").tolist() == [0, 0, 0]


def test_the_dependence_model_prefers_order_then_nearness():
    filler = "and so on " * 4
    model = DependenceModel([f"life {filler} term", f"life a term {filler}", f"term life {filler}", filler])
    assert (-model.scores("term life")).argsort().tolist() == [2, 1, 0, 3]
    model.fit([("term life", [1]), ("life term", [2])] * 10)
    assert model.scores("term life").argmax() == 1
