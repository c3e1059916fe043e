import json

import pytest

from answerpick.errors import InputError
from answerpick.formats import conversations
from answerpick.formats.conversations import exchanges, holds_conversations, read_conversations
from answerpick.posts import Conversation, Message

HEADER = "Context,Utterance,Label\n"
FULL = [Message("user", "my disk is full")]


def read(path):
    return list(read_conversations(path))


def turns(*texts):
    return [Message("assistant" if place % 2 else "user", text) for place, text in enumerate(texts)]


def test_a_chat_log_gives_standard_roles_and_no_system_message(posts):
    assert read(posts / "chats.jsonl") == [
        Conversation(turns("Is my café covered?", "Yes, up to £750.")),
        Conversation(turns("How do I cancel?"), ["Call us.", "Write to us."], [1]),
    ]


def test_a_message_in_parts_gives_their_text(saved):
    parts = [{"type": "text", "text": "Look:"}, {"type": "image"}, {"type": "text", "text": "hail"}]
    log = [{"messages": [{"role": "User", "content": parts}, {"role": "assistant", "content": None}]}]
    assert read(saved(json.dumps(log), "a.json", "utf-16")) == [Conversation(turns("Look:\nhail"))]


def test_version_2_has_turns_utterances_and_labels(posts):
    assert read(posts / "ubuntu-train.csv") == [
        Conversation(turns("no wifi in the café\nany idea, anyone?", "which card?", "intel"), ["load the module"], [0]),
        Conversation(FULL, ['say "hello"'], []),
    ]


def test_version_2_has_the_right_reply_before_the_distractors(posts):
    assert read(posts / "ubuntu-test.csv")[1] == Conversation(FULL, ["empty the bin", "which card?", "hello"], [0])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffContext,Utterance,Label\r\n \r\nmy disk is full __eou__ __eot__ ,hello __eou__,0\r\n",
        "context ;utterance ;label \rmy disk is full;hello;0\r",
        "Context,Utterance,Label,\nmy disk is full,hello,0,\n",
        '"Context", "Utterance", "Remarks", "Label"\n"my disk is full", "hello", "checked", "0"\n',
    ],
    ids=["windows", "semicolons", "trailing separator", "extra column"],
)
def test_version_2_reads_the_same_however_it_was_saved(saved, text):
    assert read(saved(text, "a.csv.gz")) == [Conversation(FULL, ["hello"], [])]


def test_an_empty_turn_does_not_swap_the_speakers(saved):
    [found] = read(saved(HEADER + "hi __eou__ __eot__ __eou__ __eot__ anyone? __eou__ __eot__ ,yes __eou__,1\n"))
    assert list(found.messages) == turns("hi", "...", "anyone?")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_version_1_joins_adjacent_lines_with_the_same_turns(posts, saved, end):
    assert read(saved((posts / "ubuntu-v1.txt").read_text(encoding="utf-8").replace("\n", end), "a.txt")) == [
        Conversation(
            turns("no wifi in the café", "which card?", '"intel" it says'), ["load the module", "empty the bin"], [0]
        ),
        Conversation(FULL, ["empty the bin", "hello"], [0]),
    ]


def test_the_corpus_is_streamed(saved):
    found = read_conversations(saved((HEADER + "my disk is full,hello,1\n" * 5_000).encode() + b"\xff"))
    assert next(found) == Conversation(FULL, ["hello"], [0])
    with pytest.raises(InputError, match="not a whole corpus file in UTF-8"):
        list(found)


def test_an_endless_line_is_refused(saved, monkeypatch):
    monkeypatch.setattr(conversations, "_LONGEST_LINE", 100)
    with pytest.raises(InputError, match="line 2 is over the limit of 100 characters"):
        read(saved(HEADER + "x" * 101))


def test_conversations_are_told_from_entries(posts, samples):
    talks = {path.name for path in posts.iterdir() if holds_conversations(path)}
    assert talks >= {"chats.jsonl", "ubuntu-train.csv", "ubuntu-test.csv", "ubuntu-v1.txt"}
    assert not any(map(holds_conversations, samples.iterdir()))


def test_a_plain_log_teaches_each_of_the_assistants_messages():
    log = turns("Hello", "Hi", "Boats?", "No.")
    assert list(exchanges([Conversation(log)])) == [
        Conversation(log[:1], ["Hi"], [0]),
        Conversation(log[:3], ["No."], [0]),
    ]
    with pytest.raises(InputError, match='Conversation 1 has candidates but no "right"'):
        list(exchanges([Conversation(log, ["Bye"])]))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"messages": [{"role": "bot", "content": "Hi"}]}', 'line 1: The role "bot" is unknown'),
        ("a.jsonl", '\n{"messages": []}', "line 2: The conversation is empty"),
        ("a.jsonl", '{"messages": [{"role": "system", "content": "Hi"}]}', "line 1: The conversation is empty"),
        ("a.jsonl", '{"messages": [{"content": "Hi"}]}', 'line 1: .* has no "role"'),
        ("a.jsonl", '{"turns": []}', 'line 1: .* has no "messages"'),
        ("a.jsonl", '{"messages": [{"role": "user", "content": "Hi"}], "right": [0]}', "line 1: right must be a list"),
        ("a.csv", HEADER + ",hello,1\n", "row 2: The conversation is empty"),
        ("a.csv", HEADER + "Total,,1\n", "row 2: the reply is blank"),
        ("a.csv", HEADER + "hi,hello,2\n", 'row 2: the label "2" is not 0 or 1'),
        ("a.csv", HEADER + "hi,well, hello,1\n", "row 2: there are 4 cells"),
        ("a.csv", HEADER + 'hi,"hello,1\nhi,bye,0\n', "row 2 has a quote that is not closed"),
        ("a.csv", "Context,Utterance,Fits\nhi,hello,0\n", 'no column is named "Label"'),
        ("a.txt", "1\thi\thello\nx\thi\tbye\n", 'line 2: the label "x" is not 0 or 1'),
        ("a.csv", "question,answer\n", "the first line is not that of the Ubuntu Dialogue Corpus"),
    ],
)
def test_conversations_that_cannot_be_trusted_are_refused(saved, name, text, message):
    with pytest.raises(InputError, match=f"{name}: {message}"):
        read(saved(text, name))
