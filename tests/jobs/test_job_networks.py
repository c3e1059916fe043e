"""One set of checks on every preset of the three other jobs."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import torch

from answerpick import Entry, InputError, duplicates, neural, replies, threads
from answerpick.formats.conversations import exchanges
from answerpick.neural.base import pad
from answerpick.neural.data import Corpus, Pairs, Threads
from answerpick.neural.reply_networks import ReplyEncoder
from answerpick.posts import LABELS, Pair
from answerpick.runtime import models
from benchmarks.plain import plain_reply_vectors

SMALL = {"tokens": "word", "embeddings": "random", "embedding_size": 16, "hidden": 32, "filters": 16, "patience": 0}
TEXTS = ["", "piano", "how do I cancel my kettle " * 30, "unheard-of 鹦鹉"]
TEXT_PAIRS = [(a, b) for a in TEXTS for b in TEXTS]


def variants(prefix, **more):
    return [(name, {}) for name in neural.PRESETS if name.startswith(prefix) and "transformer" not in name] + [
        (name.replace("_", "-"), options) for name, options in more.items()
    ]


def lacking_gradients(network, output):
    network.zero_grad()
    (output * torch.arange(output.numel()).view_as(output).cos()).sum().backward()
    return [name for name, p in network.named_parameters() if p.requires_grad and (p.grad is None or not p.grad.any())]


@pytest.mark.parametrize(
    ("preset", "options"), variants("pair-", pair_bilstm={"layers": 2}, pair_transformer={}), ids=str
)
def test_a_pair_network(preset, options, slang_pairs, tmp_path, build):
    pairs = slang_pairs[:16]
    sizes = (
        {"epochs": 25, "rate": 3e-4} if "transformer" in preset else SMALL | {"epochs": 150, "rate": 0.02, "dropout": 0}
    )
    if "transformer" in preset:
        pairs = [Pair(pair.a, pair.b, "zork" in pair.b) for pair in pairs[:8]]
    network = neural.train(preset, Pairs(pairs, pairs), tmp_path / "model", **sizes | options).network
    assert duplicates.evaluate(pairs, model=tmp_path / "model")["accuracy"].value >= 0.9
    together = network.outputs(TEXT_PAIRS)
    assert [name for name in lacking_gradients(network, together) if "key.bias" not in name] == []
    with torch.no_grad():
        alone = torch.cat([network.outputs([pair]) for pair in TEXT_PAIRS]).ravel().numpy()
    reach = float(np.abs(alone).max())
    assert together.detach().ravel().numpy() == pytest.approx(alone, abs=0.05 * reach)
    assert np.abs(models.load_pair_scorer(str(tmp_path / "model")).scores(TEXT_PAIRS) - alone).mean() < 0.1 * reach
    kb = build([Entry("a", [pairs[0].b], "Write to us.")])
    assert duplicates.find(kb, pairs[0].a, model=tmp_path / "model")[0].duplicate


@pytest.mark.parametrize(
    ("preset", "options"),
    variants("dual-", dual_conv_lstm={"convolution": "after"}, dual_gru={"loss": "binary"}),
    ids=str,
)
def test_a_reply_network(preset, options, code_chats, tmp_path, build):
    chats, folder = list(exchanges(code_chats[::24])), tmp_path / "model"
    corpus = Corpus.of_conversations(chats, chats)
    network = neural.train(preset, corpus, folder, **SMALL | {"epochs": 120, "rate": 0.02} | options).network
    assert replies.evaluate(chats, model=folder)["recall@1 in 10"].value >= (0.7 if options.get("loss") else 1)
    tokens = network.tokenize(TEXTS, False)
    assert set(lacking_gradients(network, network.outputs(tokens, False)[-1])) <= {"scorer_bias"}
    with torch.no_grad():
        alone = torch.cat([network(*pad([each], network.device), False) for each in tokens])
    exported = torch.from_numpy(models.required_encoder(str(folder)).questions(TEXTS))
    assert torch.cosine_similarity(network.vectors(tokens, False), alone).min() > 0.98
    assert torch.cosine_similarity(exported, alone).mean() > 0.95
    bank = build([Entry(text, [], text) for text in corpus.answers], encoder=str(folder))
    assert chats[0].candidates[0] in [each.text for each in replies.suggest(bank, chats[0].messages, model=folder)]


@pytest.mark.parametrize("preset", ["dual-rnn", "dual-lstm", "dual-gru", "dual-conv-lstm"])
def test_a_recurrent_preset_agrees_with_its_plain_padded_form(preset):
    network = ReplyEncoder(neural.PRESETS[preset][1].changed(SMALL), TEXTS * 2).eval()
    tokens = network.tokenize(TEXTS, True)
    assert (
        torch.cosine_similarity(network.vectors(tokens, True), plain_reply_vectors(network, tokens, 160)).min() > 0.999
    )


def test_a_transformer_trained_on_chats_serves_and_is_a_signal(cli, jsonl, code_chats):
    trained = cli("train", "transformer", jsonl(map(asdict, code_chats[::4])), "--out", "net", "--set", "mined=0")
    assert "replies rank" in trained.out
    assert replies.learn(code_chats, "model", signals=["net"]).adopted
    assert replies.evaluate(code_chats[1::12], model="model")["recall@1 in 10"].value > 0.8


def test_a_pair_network_trains_on_mined_negatives_and_is_a_signal(cli, jsonl, slang_pairs):
    known = jsonl(asdict(pair) for pair in slang_pairs[:64] if pair.duplicate)
    assert "difficulty" in cli("train", "pair-cnn", known, "--out", "net").err
    assert cli("train", "pair-cnn", known, "--out", "net", "--set", "difficulty=hard").code == 0
    assert duplicates.learn(slang_pairs, "model", signals=["net"]).adopted
    assert duplicates.evaluate(slang_pairs, model="model")["accuracy"].value > 0.9


@pytest.mark.parametrize(("preset", "cell"), [("arc2", "none"), ("rcnn", "rnn"), ("rcnn", "lstm"), ("rcnn", "gru")])
def test_a_thread_network(preset, cell, odd_forum, tmp_path):
    options = SMALL | {"cell": cell, "max_tokens": 32, "epochs": 50, "rate": 0.01, "dropout": 0}
    network = neural.train(preset, Threads.of(odd_forum[:12], odd_forum[:12]), tmp_path, **options).network
    assert threads.evaluate(odd_forum[:12], model=tmp_path)["macro-F1"].value == 1
    thread = odd_forum[-1]
    probabilities = network.along(network.outputs([(thread.question, c.text) for c in thread.comments])[None]).softmax(
        2
    )
    assert lacking_gradients(network, probabilities) == []
    exported = [comment.p_good for comment in threads.label([thread], model=tmp_path)[0].comments]
    assert exported == pytest.approx(probabilities[0, :, LABELS.index("good")].tolist(), abs=0.1)
    with torch.no_grad():
        alone = torch.cat([network.outputs([pair]) for pair in TEXT_PAIRS])
        assert torch.allclose(network.outputs(TEXT_PAIRS), alone, atol=0.05 * float(alone.max()))


@pytest.mark.parametrize("preset", ["crf", "crf-vectors"])
def test_a_crf(preset, cli, jsonl, odd_forum):
    file = jsonl(map(asdict, odd_forum))
    assert cli("train", preset, file, "--out", "model").code == 0
    assert len({file.stat().st_mode for file in Path("model").iterdir()}) == 1
    assert json.loads(cli("threads", "evaluate", file, "--model", "model", "--json").out)["macro-F1"]["value"] == 1


def test_data_of_another_job_is_refused(slang_pairs, tmp_path):
    with pytest.raises(InputError, match="Threads"):
        neural.train("rcnn", Pairs.of(slang_pairs), tmp_path)
