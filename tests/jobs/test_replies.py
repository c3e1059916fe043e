import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from answerpick import Entry, InputError, replies
from answerpick.baselines.tfidf import TfIdf
from answerpick.replies import Conversation, Message
from answerpick.replies.ranking import recalls

BANK = {
    "password": "You can reset your password from the login page.",
    "password-again": "You can reset your password on the login page!",
    "refund": "I have issued a refund to your card. It takes five days.",
    "parcel": "Your parcel is on its way, and here is the tracking link.",
    "address": "I have changed the delivery address on your order.",
    "hours": "Our shop is open from nine until five on weekdays.",
}
FORGOT = "I forgot my password and cannot log in"


def chat(*texts):
    """The user speaks last."""
    return [Message("user" if (len(texts) - place) % 2 else "assistant", text) for place, text in enumerate(texts)]


@pytest.fixture
def bank(build):
    return build([Entry(id, [], text, {"team": id[0]}) for id, text in BANK.items()])


def suggested(bank, *texts, **options):
    return [each.id for each in replies.suggest(bank, chat(*texts), **options)]


@pytest.fixture(scope="module")
def model(code_chats, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replies")
    assert replies.learn(code_chats, folder).adopted
    return folder


def test_the_fitting_reply_comes_first_and_its_twin_is_left_out(bank):
    found = suggested(bank, FORGOT)
    assert found[0].startswith("password")
    assert sum(id.startswith("password") for id in found) == 1
    assert suggested(bank, FORGOT, where={"team": "h"}) == []


def test_nothing_is_suggested_when_nothing_fits(bank, build):
    assert suggested(bank, "Can a parrot learn two languages?") == []
    assert suggested(bank, "鹦鹉能学两种语言吗") == []
    assert suggested(build(), FORGOT) == []


def test_what_was_just_sent_is_not_suggested_again(bank):
    assert not any(id.startswith("password") for id in suggested(bank, FORGOT, BANK["password"], "it still fails"))


def test_a_new_topic_wins_over_a_longer_old_one(bank):
    old = [FORGOT, "Which email do you log in with?", "the work one, the password is rejected", "Try it now."]
    assert suggested(bank, *old, "Also, when is the shop open?")[0] == "hours"


def test_a_short_answer_keeps_the_topic(bank):
    assert suggested(bank, "I want a refund for this jacket", "Was it paid by card?", "yes")[0] == "refund"


def test_a_long_conversation_and_a_long_message_keep_their_ends(bank):
    assert suggested(bank, *["lovely weather today", "It is."] * 500, "where is my parcel?")[0] == "parcel"
    assert suggested(bank, "Dear all. " * 2000 + "Anyway, where is my parcel? I have no tracking link.")[0] == "parcel"


def test_a_new_turn_encodes_only_itself(bank, encoded):
    texts = ["has the parcel for order 5531 left yet", "Which order number was that again?", "it was 5531, from Monday"]
    suggested(bank, *texts)
    encoded.clear()
    suggested(bank, *texts, "Let me look that one up.", "thanks, I need the parcel by Friday")
    assert sorted(encoded) == ["Let me look that one up.", "thanks, I need the parcel by Friday"]


def test_chinese_needs_no_option():
    scores = replies.rank(chat("我忘记密码了，登录不上"), ["您的包裹已经发出。", "您可以在登录页面重置密码。", ""])
    assert scores[1] > scores[0] > scores[2] == 0


@pytest.mark.parametrize(
    ("messages", "cause"),
    [([], "empty"), ([{"role": "user", "content": " "}], "empty"), ([{"role": "wizard", "content": "hi"}], "wizard")],
)
def test_a_bad_conversation_gets_a_clear_error(messages, cause):
    with pytest.raises(InputError, match=cause):
        replies.rank(messages, ["Hello."])


def test_a_tie_counts_against_the_right_reply():
    given = [Conversation(chat("hi"), list("abcdefghij"), [0])] * 2
    found = recalls(given, [np.ones(10), np.array([2, 1, 3, 0, 0, 0, 0, 0, 0, 0])])
    assert {name: each.value for name, each in found.items()} == {
        "recall@1 in 10": 0,
        "recall@2 in 10": 0.5,
        "recall@5 in 10": 0.5,
        "recall@1 in 2": 0.5,
    }


def test_tfidf_prefers_the_rarer_shared_word():
    scores = TfIdf(["the cat", "the dog", "the bird"]).scores("the cat", ["the dog", "a cat", ""])
    assert scores[1] > scores[0] > scores[2] == 0


def test_learning_picks_up_a_teams_habits_and_keeps_no_text(model, code_chats, build):
    bank = build([Entry(text, [], text) for text in {each.messages[-1].content for each in code_chats}])
    assert suggested(bank, "the piano has stopped working", model=model)[0] == "Desk FF."
    assert len(bank) == 20
    assert not any(b"ticket" in file.read_bytes() for file in model.iterdir())


def test_the_commands(cli, jsonl, code_chats):
    Path("bank.csv").write_text("id,answer\n" + "".join(f'{id},"{text}"\n' for id, text in BANK.items()))
    file = jsonl(
        [{"messages": [{"role": "user", "content": "where is my parcel?"}], "candidates": list(BANK.values())}]
    )
    assert json.loads(cli("replies", "suggest", "bank.csv", file, "--json").out)["suggestions"][0]["id"] == "parcel"
    assert np.argmax(json.loads(cli("replies", "rank", file, "--json").out)["scores"]) == list(BANK).index("parcel")
    log = jsonl(map(asdict, code_chats), "log.jsonl")
    assert "was written" in cli("replies", "learn", log, "--out", "model").out
    assert (
        json.loads(cli("replies", "evaluate", log, "--model", "model", "--json").out)["recall@1 in 10"]["value"] > 0.9
    )
    assert cli("replies", "suggest", "bank.csv", file, "--model", "model").code == 0
