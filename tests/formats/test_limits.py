import zipfile

import pytest

from answerpick.errors import InputError
from answerpick.formats import files, limits, read_entries, write_table

LAUGHS = "a: &a [x, x]\n" + "".join(f"k{n}: &a{n} [*a{n - 1 or ''}, *a{n - 1 or ''}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "q,a\n" + "x,y\n" * 100, "100 rows"),
        ("a.csv", "q,a\r" + "\r" * 100, "100 rows"),
        ("a.csv", "q,a" + "," * 1_001, "1,000 cells"),
        ("a.csv", "q" + "," * 50 + "a\n" + "x\n" * 50, "1,000 cells"),
        ("a.jsonl", '{"a": "x"}\n' * 101, "100 objects"),
        ("a.jsonl", "1\n" * 101, "100 records"),
        ("a.json", "[" + "1," * 1_001 + "1]", "1,000 values"),
        ("a.md", "## Q?\nA.\n" * 51, "100 lines"),
        ("a.qna", "\n" * 101, "100 lines"),
        ("a.yml", "[" + "x," * 101 + "]", "100 values"),
    ],
    ids=lambda value: value[:12],
)
def test_too_many_rows_or_cells_are_refused(saved, monkeypatch, name, text, message):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    monkeypatch.setattr(limits, "MAX_CELLS", 1_000)
    with pytest.raises(InputError, match=f"{name}: the file is over the limit of {message}"):
        read_entries(saved(text, name))


def test_line_breaks_inside_cells_are_not_rows(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    assert len(read_entries(saved("q,a\n" + 'x,"1\n2\n3"\n' * 99)).entries) == 99


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"a": "x", "b": ' + "[" * 100 + "]" * 100 + "}"),
        ("a.yml", "[" * 100_000),
        ("a.html", "<div>" * 3_000),
    ],
    ids=["json", "yaml", "html"],
)
def test_deep_nesting_is_refused(saved, name, text):
    with pytest.raises(InputError, match="nested too deeply; the limit is"):
        read_entries(saved(text, name))


def test_nesting_up_to_the_limit_is_read(saved):
    nest = "[" * 99 + "1" + "]" * 99
    assert read_entries(saved(f'{{"a": "[x]", "b": {nest}}}', "a.jsonl")).entries[0].metadata == {"b": nest}


def test_yaml_aliases_count_for_all_that_they_stand_for(saved):
    with pytest.raises(InputError, match="aliases written out"):
        read_entries(saved(LAUGHS, "a.yml"))


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


def test_a_sheets_size_is_what_it_holds_not_what_it_declares(workbook):
    rows = [["question", "answer"], ["Why?", "So."]]
    assert len(read_entries(rewritten(workbook(A=rows), b'ref="A1:B2"', b'ref="A1:XFD1048576"')).entries) == 1
    with pytest.raises(InputError, match="reaches to cell XFD1048576"):
        read_entries(rewritten(workbook(A=rows), b'r="B2"', b'r="XFD1048576"'))


def test_a_workbooks_shared_text_counts_for_each_cell_that_has_it(tmp_path, monkeypatch):
    write_table(tmp_path / "a.xlsx", [["answer"], *[["x" * 10_000]] * 20])
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="the text in the workbook's cells is over the limit"):
        read_entries(tmp_path / "a.xlsx")


def test_running_out_of_memory_is_a_clear_error(saved, monkeypatch):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr(files, "read_bytes", exhaust)
    with pytest.raises(InputError, match="not enough memory"):
        read_entries(saved("q,a\n"))
