import csv
import os

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from answerpick.errors import InputError
from answerpick.formats import read_entries, write_entries
from answerpick.records import Entry

NAMES = ["a.csv", "a.tsv", "a.xlsx", "a.json", "a.jsonl", "a.csv.gz", "a.jsonl.gz"]
RISKY = [
    '=HYPERLINK("x")',
    "+1",
    "-1",
    "@SUM(A1)",
    "\t=1",
    " =1",
    "'=1",
    "<img src=x onerror=alert(1)>",
    "[bold]hi[/bold]",
]

pieces = st.sampled_from([*"\u2060\r\n\t ,;\"'=\0保", "id", "question", "answer", "label", "metadata:", "sep=;", "007"])
texts = st.lists(pieces | st.text(st.characters(codec="utf-8"), max_size=4), max_size=3).map("".join)
entries = st.lists(
    st.tuples(st.just("") | texts, st.lists(texts, max_size=3), texts, st.dictionaries(texts, texts, max_size=2))
    .filter(lambda fields: "".join([*fields[1], fields[2]]).strip())
    .map(lambda fields: Entry(*fields)),
    max_size=4,
    unique_by=lambda entry: entry.id or object(),
)


def round_trip(path, entries):
    write_entries(path, entries)
    return read_entries(path).entries


@pytest.mark.parametrize("name", NAMES[:5])
@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(entries=entries)
def test_any_entries_round_trip_unchanged(tmp_path_factory, name, entries):
    assert round_trip(tmp_path_factory.getbasetemp() / name, entries) == entries


marks = st.sampled_from(
    ["\n", "\n\n", "## ", "```", "<!--", "-->", "<b>", "**", "Why?", "Q: ", "---", "[a]: b", "&lt;", "\\"]
)
marked = st.lists(marks | st.text("a 保`~#<>_{}=-1.", max_size=3), max_size=6).map("".join)


@settings(max_examples=int(os.environ.get("FUZZ_ROUNDS", "50")), derandomize=True, deadline=None, database=None)
@given(fields=st.lists(st.tuples(marked, marked.filter(str.strip)), min_size=1, max_size=3))
def test_any_entries_round_trip_through_markdown(tmp_path_factory, fields):
    entries = [Entry(f"{n}{text}", [text], answer, {text: text}) for n, (text, answer) in enumerate(fields)]
    assert round_trip(tmp_path_factory.getbasetemp() / "a.md", entries) == entries


@settings(max_examples=int(os.environ.get("FUZZ_ROUNDS", "30")), derandomize=True, deadline=None, database=None)
@given(question=marked.filter(str.strip), answer=marked.filter(str.strip))
def test_any_words_round_trip_through_a_page(tmp_path_factory, question, answer):
    [entry] = round_trip(tmp_path_factory.getbasetemp() / "a.html", [Entry("a", [question], answer)])
    assert (entry.id, entry.questions[0].split(), entry.answer.split()) == ("a", question.split(), answer.split())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "entries",
    [
        [Entry(text, [text], text, {text: text}) for text in RISKY],
        [Entry("1", ["Why?"], "So.", dict.fromkeys(["id", "Answer", "question2", "label", "metadata:id", ""], "x"))],
        [Entry("", ["One?", "Two?"], "Yes."), Entry("b", ["One?", "Two?", "Three?"]), Entry("c", answer="No.")],
        [Entry("id", ["question"], "answer")],
        [Entry("1", ["Which header?"], "This:\nid;question;answer;label\n1;Why?;So.;x")],
        [],
    ],
    ids=["formulas", "keys named like columns", "phrasings", "like the header", "holding a table", "nothing"],
)
def test_awkward_entries_round_trip_unchanged(tmp_path, name, entries):
    assert round_trip(tmp_path / name, entries) == entries


@pytest.mark.parametrize(
    ("answer", "encoding"),
    [("请联系客服。\n谢谢", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "gb18030")]
    + [("Café cover,\n£750", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
)
def test_text_is_the_same_after_import_and_export(saved, tmp_path, answer, encoding):
    entries = read_entries(saved(f'question,answer\r\nWho helps?,"{answer}"\r\n', encoding=encoding)).entries
    assert entries == [Entry("", ["Who helps?"], answer)]
    assert round_trip(tmp_path / "a.xlsx", entries) == round_trip(tmp_path / "a.csv", entries) == entries


def test_no_csv_cell_starts_a_formula_and_excel_is_told_the_encoding(tmp_path):
    write_entries(tmp_path / "a.csv", [Entry(text, [text], text, {text: text}) for text in RISKY])
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as stream:
        cells = [cell for row in csv.reader(stream) for cell in row]
    assert cells[0] == "\ufeffid"
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_every_workbook_cell_is_text(tmp_path):
    write_entries(tmp_path / "a.xlsx", [Entry("007", ["https://example.com"], '=HYPERLINK("x")')])
    row = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [cell.value for cell in row] == ["007", "https://example.com", '=HYPERLINK("x")']
    assert {(cell.data_type, cell.hyperlink) for cell in row} == {("s", None)}


@pytest.mark.parametrize(
    ("name", "entries", "message"),
    [
        ("a.xlsx", [Entry("long", answer="x" * 32_768)], 'entry "long".*32,767'),
        ("a.xlsx", [Entry("odd", answer="_x0041_x0042_")], 'entry "odd".*would alter'),
        ("a.csv", [Entry("1", answer="Yes."), Entry("1", answer="No.")], '2 entries have id "1"'),
        ("a.xlsx.gz", [], "suffix"),
    ],
)
def test_what_would_not_round_trip_is_refused_and_the_old_file_kept(tmp_path, name, entries, message):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(InputError, match=message):
        write_entries(tmp_path / name, entries)
    assert (tmp_path / name).read_bytes() == b"old"


def test_a_full_disk_loses_nothing_and_leaves_nothing(saved, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = saved("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write_entries(path, [Entry(answer="New.")])
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
