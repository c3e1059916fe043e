import pytest

from answerpick.errors import InputError
from answerpick.formats import read_entries
from answerpick.records import Columns, Entry, Skipped

RECORD = '{"id": 7, "questions": ["Why?"], "answer": "So.", "metadata": {"year": 2024}}'


@pytest.mark.parametrize("name", ["faq.json", "faq.jsonl", "faq.jsonl.gz"])
@pytest.mark.parametrize(
    "text",
    [
        RECORD,
        f"\ufeff[{RECORD}]",
        f'{{"title": "FAQ", "tags": ["x"], "questions": [{RECORD}]}}',
        '{"ID": 7.0, " Question": "Why?", "Reply": "So.", "year": "2024", "note": null, "tag": ""}\r\n\r\n',
        '{"id": "7", "question": "Why?", "year": 2024}\n{"id": 7, "answer": "So."}\n',
    ],
)
def test_json_reads_the_same_in_every_layout(saved, text, name):
    assert read_entries(saved(text, name)).entries == [Entry("7", ["Why?"], "So.", {"year": "2024"})]


def test_keys_can_be_named(saved):
    path = saved('[{"nr": 1, "vraag": "Waarom?", "antwoord": "Daarom."}]', "faq.json")
    assert read_entries(path, Columns(["vraag"], "antwoord", "nr")).entries == [Entry("1", ["Waarom?"], "Daarom.")]


def test_a_record_with_a_list_of_objects_is_still_a_record(saved):
    path = saved('{"answer": "So.", "links": [{"title": "x"}]}', "faq.jsonl")
    assert read_entries(path).entries == [Entry(answer="So.", metadata={"links": '[{"title": "x"}]'})]


def test_unusable_records_are_listed_by_line(saved):
    reading = read_entries(saved(f'{RECORD}\n\nnull\n{{"id": 8}}\n', "faq.jsonl"))
    assert reading.skipped == [Skipped("line 3", "not a JSON object"), Skipped("line 4", "no question or answer")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RECORD + '\n{"answer": "So."', "line 2, column 17 is not valid JSON"),
        ('[{"id": 1, "answer": "Yes."}, {"id": 1, "answer": "No."}]', 'records 1 and 2 both have id "1"'),
        (f'{{"car": [{RECORD}], "home": [{RECORD}]}}', 'several lists of records: "car", "home"'),
        ('{"question": ["A?", "B?"], "answer": ["Yes.", "No."]}', '"answer" holds a list'),
        ('{"answer": "Yes.", "answer": "No."}', 'the key "answer" twice'),
        ('{"answer": "So.", "tag": "x", "metadata": {"tag": "y"}}', 'two different values of "tag"'),
        ('{"answer": "\\ud800"}', "not valid Unicode"),
        ('[{"vraag": "Waarom?"}]', 'Columns found: "vraag"'),
        ('["Why?"]', "no question or answer column"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ("", "empty"),
    ],
)
def test_json_that_cannot_be_trusted_is_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=f"faq.json: .*{message}"):
        read_entries(saved(text, "faq.json"))
