import json

import pytest

from answerpick.formats import read_entries, write_entries
from answerpick.records import Entry, Skipped


def test_a_kendra_record_with_an_access_list_is_left_out(saved):
    staff = [{"Name": "staff", "Type": "GROUP", "Access": "ALLOW"}]
    documents = [
        {"Question": "Open?", "Answer": "Yes."},
        {"Question": "Door code?", "Answer": "1234", "AccessControlList": staff},
        {"Question": "Where?", "Answer": "Here.", "AccessControlList": []},
    ]
    reading = read_entries(saved(json.dumps({"SchemaVersion": 1, "FaqDocuments": documents}), "faq.json"))
    assert [entry.answer for entry in reading.entries] == ["Yes.", "Here."]
    assert reading.places == ["record 1", "record 3"]
    assert reading.skipped == [
        Skipped("record 2", 'it has an access list ("AccessControlList"), and any asker would see it')
    ]


@pytest.mark.parametrize("column", ["_acl_user_allow", "_acl_group_deny", " _ACL_Group_Allow"])
def test_a_kendra_row_with_an_access_list_is_left_out(saved, column):
    reading = read_entries(saved(f"_question,_answer,{column},aclass\nOpen?,Yes.,,x\nDoor code?,1234,staff,\n"))
    assert reading.entries == [Entry("", ["Open?"], "Yes.", {"aclass": "x"})]
    assert [(row.place, column.strip() in row.reason) for row in reading.skipped] == [("row 3", True)]


def test_a_context_only_row_is_left_out_in_every_format(saved, workbook):
    rows = [["Question", "Answer", "IsContextOnly"], ["Broken?", "Restart.", False], ["Still?", "Call us.", True]]
    for path in (
        saved("\n".join("\t".join(map(str, row)) for row in rows), "faq.tsv"),
        saved(json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]), "faq.json"),
        workbook(faq=rows),
    ):
        reading = read_entries(path)
        assert [entry.answer for entry in reading.entries] == ["Restart."]
        assert ["IsContextOnly" in row.reason for row in reading.skipped] == [True]


def test_one_restricted_row_keeps_its_whole_entry_out(saved):
    reading = read_entries(saved("id,q,a,_acl_user_allow\n1,Code?,1234,\n1,Pin?,,ann\n1,Key?,,\n2,Open?,Yes.,\n"))
    assert (reading.entries, reading.places, reading.merged) == ([Entry("2", ["Open?"], "Yes.")], ["row 5"], 0)
    assert reading.skipped[1:] == [Skipped(f"row {n}", "it has the id of row 3, which was left out") for n in (2, 4)]


@pytest.mark.parametrize("name", ["faq.csv", "faq.xlsx", "faq.jsonl"])
def test_metadata_with_such_a_name_survives_export(tmp_path, name):
    entries = [Entry("1", ["Why?"], "So.", {"IsContextOnly": "true", "_acl_user_allow": "ann"})]
    write_entries(tmp_path / name, entries)
    assert read_entries(tmp_path / name).entries == entries
