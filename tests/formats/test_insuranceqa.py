import pytest

from answerpick.errors import InputError
from answerpick.formats import read_entries, read_examples, source_files
from answerpick.formats.insuranceqa import read_pools
from answerpick.records import Entry, Example

EXAMPLE = Example("Is it covered?", ["1", "2"])


@pytest.fixture
def vocabulary(saved):
    return saved("idx_1\tIs\nidx_2\tit\nidx_3\tcovered?\nidx_4\t1\xa01/2\n", "vocabulary")


@pytest.mark.parametrize("name", ["answers.label.token_idx", "InsuranceQA.label2answer.raw.encoded.gz"])
def test_answers_are_read_from_their_file_or_its_folder(saved, vocabulary, name):
    path = saved("1\tidx_2 idx_1\n2\tidx_4\n", name)
    for source in (path, path.parent):
        assert read_entries(source).entries == [Entry("1", answer="it Is"), Entry("2", answer="1\xa01/2")]
        assert source_files(source) == [path, vocabulary]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("question.test1.label.token_idx.pool", "1 2\tidx_1 idx_2 idx_3\t9 1"),
        ("InsuranceQA.question.anslabel.raw.500.pool.solr.test.encoded.gz", "home\tidx_1 idx_2 idx_3\t1 2\t9 1"),
    ],
)
def test_questions_come_with_their_pools(saved, vocabulary, name, line):
    path = saved(line + "\n", name)
    assert read_examples(path) == [EXAMPLE]
    assert read_pools(path) == [(EXAMPLE, ["9", "1"])]


def test_v1_training_questions_have_no_pools(saved, vocabulary):
    path = saved("idx_1 idx_2 idx_3\t1 2\n", "question.train.token_idx.label")
    assert read_examples(path) == [EXAMPLE]
    with pytest.raises(InputError, match="no pools"):
        read_pools(path)


@pytest.mark.parametrize(
    ("text", "message"), [("1\tidx_9\n", "line 1 has the token 'idx_9'"), ("1 idx_1", "line 1 is not")]
)
def test_a_damaged_answer_is_refused(saved, vocabulary, text, message):
    with pytest.raises(InputError, match=message):
        read_entries(saved(text, "answers.label.token_idx"))


def test_a_missing_vocabulary_is_named(saved):
    with pytest.raises(InputError, match='needs its "vocabulary"'):
        read_entries(saved("1\tidx_1\n", "answers.label.token_idx"))
