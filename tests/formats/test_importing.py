import json
from dataclasses import replace
from pathlib import Path

import pytest

from answerpick.formats import read_entries

WORDS = ("--encoder", "none")


def test_a_dry_run_reports_what_the_import_will_and_writes_nothing(build, saved, tmp_path):
    kb = build(name="my.kb", encoder="none")
    kb.import_files([saved("id,q,a\n1,One?,1\n2,Two?,2\n3,Three?,3\n")])
    path, before = saved("id,q,a\n1,One?,1\n1,Uno?,\n\n2,Two?,Second\n4,Four?,4\n5,,\n"), kb.entries()
    stored = (tmp_path / "my.kb").read_bytes()
    [report] = kb.import_files([path], sync=True, dry_run=True)
    assert (report.added, report.updated, report.removed, report.merged) == (["4"], ["1", "2"], ["3"], 1)
    assert (kb.entries(), (tmp_path / "my.kb").read_bytes()) == (before, stored)
    assert kb.import_files([path], sync=True) == [report]


def test_a_dry_run_makes_no_knowledge_base_and_encodes_nothing(cli, samples, encoded):
    code, out, err = cli("import", "new.kb", samples / "faq.csv", "--dry-run")
    assert (code, out) == (0, "faq.csv: 3 added, 1 merged as phrasings\n")
    assert "Nothing was written" in err
    assert (list(Path().iterdir()), encoded) == ([], [])


def test_importing_any_sample_twice_changes_nothing(build, samples):
    for path in samples.iterdir():
        kb = build(encoder="none")
        [first], changes = kb.import_files([path]), kb.info().changes
        assert kb.entries()
        assert kb.import_files([path], sync=True) == [replace(first, added=[], unchanged=first.added)]
        assert kb.info().changes == changes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("faq.md", "## Can I cancel?\nWithin 14 days.\n## Boats?\nNo.\n"),
        ("faq.csv", "title,question,reply\nCancel?,,Within 14 days.\nCancel?,,After 14 days too.\nCancel?,,No.\n"),
        ("faq.csv", "answer\nYou may cancel within 14 days.\nClaims are paid in 14 working days.\nNo boats.\n"),
    ],
)
def test_correcting_answers_in_a_file_with_no_ids_adds_no_twin(build, saved, name, text):
    kb = build(encoder="none")
    kb.import_files([saved(text, name)])
    expected = [replace(entry, answer=entry.answer.replace("14", "30")) for entry in kb.entries()]
    kb.import_files([saved(text.replace("14", "30"), name)])
    assert kb.entries() == expected


def test_an_unrelated_answer_does_not_overwrite_one_that_left(build, saved):
    kb = build(encoder="none")
    kb.import_files([saved("answer\nYou may cancel within 14 days.\n")])
    kb.import_files([saved("answer\nBoats are not covered.\n")])
    assert len(kb) == 2


def test_a_restricted_row_removes_its_own_entry_and_no_other(build, saved):
    kb, header = build(encoder="none"), "question,answer,_acl_group_allow\n"
    kb.import_files([saved(header + "Code?,1234,\nOpen?,Yes.,\nBoats?,No.,\n")])
    kb.import_files([saved(header + "Code?,9876,staff\nOpen?,Yes.,\n")])
    assert [entry.answer for entry in kb.entries()] == ["Yes.", "No."]


def test_the_command_joins_rasa_files(cli):
    Path("nlu.yml").write_text("nlu:\n- intent: faq/a\n  examples: |\n    - Why?\n")
    Path("domain.yml").write_text("responses:\n  utter_faq/a:\n  - text: So.\n")
    out = cli("import", "my.kb", "domain.yml", "nlu.yml", *WORDS).out
    assert out == "domain.yml: no entries of its own\nnlu.yml: 1 added\n"
    assert json.loads(cli("list", "my.kb", "--json").out)["answer"] == "So."


def test_the_command_takes_restricted_rows_and_headerless_tables_when_told(cli, samples):
    assert "3 added" in cli("import", "a.kb", samples / "kendra.csv", "--include-restricted", *WORDS).out
    assert "1 removed" in cli("import", "a.kb", samples / "kendra.csv").out
    Path("faq.csv").write_text("Hours,Nine to five.\n")
    assert "1 added" in cli("import", "b.kb", "faq.csv", "--no-header", *WORDS).out


def test_a_run_of_blank_rows_is_one_line(cli):
    Path("faq.csv").write_text("q,a\nWhy?,So.\n" + ",\n" * 500)
    assert cli("import", "my.kb", "faq.csv", "--dry-run").out.splitlines()[1:] == ["  skipped rows 3 to 502: blank"]


def test_export_counts_what_it_wrote_and_names_what_it_could_not(cli, samples):
    cli("import", "my.kb", samples / "faq.csv", *WORDS)
    code, out, err = cli("export", "my.kb", "faq.html")
    assert (code, out, len(read_entries("faq.html").entries)) == (0, "faq.html: 3 written\n", 3)
    assert "metadata of 3" in err
