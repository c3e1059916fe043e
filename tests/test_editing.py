import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from answerpick import Entry, InputError, KnowledgeBase, StoreError, cache
from answerpick.formats import read_entries, read_examples


def write(path, *lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def many(count):
    return [Entry(f"n{n}", [f"Can I renew add-on {n}?"], f"Yes, for {n} pounds.") for n in range(count)]


def test_an_edited_and_moved_file_answers_as_a_fresh_one(kb, build, tmp_path):
    kb.ask("claim")
    kb.remove(["b"])
    kb.add([Entry("e", ["Do you insure boats?"], "No."), Entry("c", ["Is hail damage covered?"], "Always.")])
    fresh = build(kb.entries())
    kb.close()
    with KnowledgeBase.open(shutil.move(tmp_path / "four.kb", tmp_path / "moved.kb")) as moved:
        for question in ("How do I file a claim?", "hail", "boat insurance"):
            assert moved.ask(question, top=9) == fresh.ask(question, top=9)
            assert "b" not in [hit.id for hit in moved.ask(question, top=9).hits]


@pytest.mark.parametrize("encoder", [None, "none"])
def test_any_run_of_edits_answers_as_a_fresh_build(build, examples, encoder):
    choose = random.Random(0)
    pool = [*read_entries(examples / "insurance-faq.csv").entries, *many(260)]
    questions = [example.question for example in read_examples(examples / "insurance-questions.csv")]
    kb = build(pool[20:], "edited.kb", encoder=encoder)
    for _ in range(25):
        ids = [entry.id for entry in kb.entries()]
        donor = choose.choice(pool[:60])
        match choose.randrange(5):
            case 0:
                kb.remove(choose.sample(ids, 3))
            case 1:
                kb.add([Entry(choose.choice(ids), donor.questions, donor.answer, donor.metadata)])
            case 2:
                kb.add(choose.sample(pool[:20], 2))
            case 3:
                kb.add([donor, Entry("", [choose.choice(questions)], "Undone.")])
                kb.undo()
            case 4:
                kb = build([], "edited.kb")
        kb.ask("keep the index in step")
    fresh = build(kb.entries(), encoder=encoder)
    for question in [*questions[::6], "renew add-on 7"]:
        for where in (None, {"product": "car"}):
            assert kb.ask(question, top=400, where=where) == fresh.ask(question, top=400, where=where)


def test_another_connections_edit_shows_in_the_next_answer(kb, build):
    assert kb.ask("Do you insure boats?").decision != "answer"
    build([Entry("e", ["Do you insure boats?"], "No.")], "four.kb")
    assert kb.ask("Do you insure boats?").answer == "No."


def test_writers_and_askers_at_once_lose_nothing(kb, build):
    handles = [kb, build([], "four.kb")]

    def work(entry):
        handle = handles[int(entry.id[1:]) % 2]
        handle.add([entry])
        return handle.ask(entry.questions[0]).answer

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, many(40))) == [entry.answer for entry in many(40)]
    assert len(kb) == 44


def test_two_different_entries_with_one_id_are_refused(kb):
    with pytest.raises(InputError, match="Entries 1 and 3"):
        kb.add([Entry("x", ["One"]), Entry("y", ["Two"]), Entry("x", ["Three"])])
    assert len(kb) == 4


def test_undo_walks_back_and_keeps_the_order(kb, four):
    kb.remove(["a"])
    kb.add([Entry("b", ["Changed"]), Entry("e", ["New"])])
    assert [kb.undo().number, kb.undo().number] == [3, 2]
    assert kb.entries() == four
    kb.undo()
    with pytest.raises(StoreError, match="nothing to undo"):
        kb.undo()


def test_removing_an_unknown_id_changes_nothing(kb):
    with pytest.raises(InputError, match='"zz"'):
        kb.remove(["a", "zz"])
    with pytest.raises(InputError, match="list of strings"):
        kb.remove("a")
    assert len(kb) == 4


def test_forget_leaves_no_trace_in_the_file_or_the_cache(build, tmp_path):
    kb = build([*many(200), Entry("private-id", ["Zanzibar?"], "First xylophone")], "secret.kb")
    kb.ask("build the index")
    kb.add([Entry("private-id", ["Zanzibar?"], "Second xylophone")])
    kb.remove(["private-id"])

    def traces():
        files = [tmp_path / "secret.kb", *cache.folder("indexes").rglob("*.npy")]
        return [file.name for file in files for word in (b"xylophone", b"private-id") if word in file.read_bytes()]

    assert set(traces()) == {"secret.kb", "records.npy"}
    kb.remove(["private-id"], forget=True)
    assert kb.ask("Zanzibar?").decision == "none"
    assert traces() == []
    with pytest.raises(StoreError, match="for good"):
        kb.undo()


def test_importing_again_corrects_the_file_and_keeps_editors_work(build, tmp_path):
    kb = build(encoder="none")
    faq = write(tmp_path / "faq.csv", "id,question,answer", "1,Cancel?,Old.", "2,Claim?,Online.")
    kb.import_files([faq])
    kb.add([Entry("1", ["Cancel?", "Stop my policy"], "Old."), Entry("2", ["Claim?"], "By phone.")])
    write(faq, "id,question,answer", "1,Cancel it?,New.", "2,Claim?,Online.")
    [report] = kb.import_files([faq])
    assert (report.updated, report.unchanged) == (["1"], ["2"])
    assert kb.entries() == [Entry("1", ["Cancel it?", "Stop my policy"], "New."), Entry("2", ["Claim?"], "By phone.")]


def test_a_second_file_with_the_same_ids_is_refused_until_prefixed(build, tmp_path):
    kb = build(encoder="none")
    car, home = (
        write(tmp_path / name / "faq.csv", "id,question,answer", f"1,{name}?,{name}.") for name in ("car", "home")
    )
    with pytest.raises(InputError, match="--id-prefix"):
        kb.import_files([car, home])
    kb.import_files([car])
    with pytest.raises(InputError, match=r'row 2 has id "1".*--id-prefix'):
        kb.import_files([home])
    kb.import_files([home], id_prefix="home-")
    assert [(entry.id, entry.answer) for entry in kb.entries()] == [("1", "car."), ("home-1", "home.")]


def test_a_moved_or_named_successor_takes_over_a_files_entries(build, tmp_path):
    kb = build(encoder="none")
    kb.import_files([first := write(tmp_path / "old" / "faq.csv", "id,question,answer", "1,Q?,One.")])
    first.unlink()
    assert kb.import_files([write(tmp_path / "faq.csv", "id,question,answer", "1,Q?,Two.")])[0].updated == ["1"]
    third = write(tmp_path / "v3.csv", "id,question,answer", "1,Q?,Three.")
    kb.import_files([third], replaces=["faq.csv"])
    assert (kb.get("1").answer, kb.info().sources) == ("Three.", {str(third): 1})


def test_rows_without_ids_keep_the_ones_they_were_given(build, tmp_path):
    kb = build(encoder="none")
    rows = ["Cancel?,Form.,car", "Excess?,250,car", "Excess?,100,home", "Same?,Yes,car", "Same?,Yes,car"]
    kb.import_files([faq := write(tmp_path / "faq.csv", "question,answer,product", *rows)])
    ids = [entry.id for entry in kb.entries()]
    changes = len(kb.info().changes)
    assert kb.import_files([faq])[0].unchanged == ids
    assert len(kb.info().changes) == changes
    write(faq, "question,answer,product", "Excess?,150,home", "Excess?,300,car", "Cancel?,Call.,home", *rows[3:])
    kb.import_files([faq])
    assert [(entry.id, entry.answer) for entry in kb.entries()] == list(
        zip(ids, ["Call.", "300", "150", "Yes", "Yes"], strict=True)
    )


def test_entries_that_leave_a_file_stay_unless_synced(kb, tmp_path):
    kb.import_files([faq := write(tmp_path / "faq.csv", "id,question,answer", "1,One?,1", "2,Two?,2")])
    write(faq, "id,question,answer", "1,One?,1")
    assert '"2"' in kb.import_files([faq])[0].notes[0]
    assert kb.import_files([faq], sync=True)[0].removed == ["2"]
    assert [entry.id for entry in kb.entries()] == [*"abcd1"]


def test_unchanged_text_is_not_encoded_again(kb, four, encoded):
    kb.remove(["d"])
    kb.add([*four[1:], Entry("a", [*four[0].questions, "Stop it"], four[0].answer)])
    kb.ask("hello")
    assert encoded == ["Stop it", "hello"]


def test_an_interrupted_import_keeps_the_old_entries_and_its_encoding(kb, four, tmp_path, encoded):
    def interrupt(task, done, total):
        if done > 600:
            raise KeyboardInterrupt

    with KnowledgeBase.open(tmp_path / "four.kb", progress=interrupt) as other, pytest.raises(KeyboardInterrupt):
        other.add(many(600))
    assert kb.entries() == four
    kb.add(many(600))
    assert len(encoded) == 1200


def test_from_file_caches_follows_the_file_and_keeps_edits_to_itself(tmp_path, encoded):
    faq = write(tmp_path / "faq.csv", "question,answer", "Can I cancel?,Yes.", "Boats?,No.")
    with KnowledgeBase.from_file(faq) as kb:
        kb.add([Entry("x", ["Planes?"], "Never.")])
        assert kb.ask("Planes?").answer == "Never."
    write(faq, "question,answer", "Can I cancel?,Yes.")
    encoded.clear()
    with KnowledgeBase.from_file(faq) as kb:
        assert [hit.answer for hit in kb.ask("Planes?").hits] == ["Yes."]
    assert encoded == ["Planes?"]


def test_asking_never_writes_to_the_knowledge_base(kb, tmp_path):
    before = (tmp_path / "four.kb").read_bytes()
    kb.ask("claim")
    kb.rank("claim", ["A new text"])
    assert (tmp_path / "four.kb").read_bytes() == before


def test_a_damaged_or_stale_index_is_rebuilt(build, tmp_path):
    kb = build(many(200), "one.kb", encoder="none")
    expected = kb.ask("renew add-on 7")
    shutil.copy(tmp_path / "one.kb", tmp_path / "backup")
    for file in cache.folder("indexes").rglob("vectors.npy"):
        file.unlink()
        file.write_bytes(b"")
    assert build([], "one.kb").ask("renew add-on 7") == expected
    kb.remove([entry.id for entry in many(200)[:10]])
    kb.add(many(900)[200:])
    kb.ask("cache a later state")
    shutil.copy(tmp_path / "backup", tmp_path / "one.kb")
    assert build([], "one.kb").ask("renew add-on 7") == expected


def newer(path):
    with sqlite3.connect(path) as connection:
        connection.execute("UPDATE meta SET value = '99' WHERE name = 'format'")


def foreign(path):
    path.unlink()
    sqlite3.connect(path).execute("CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "newer answerpick"),
        (foreign, "not a knowledge base"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
        (lambda path: path.write_text("question,answer\n" * 50), "not a knowledge base"),
    ],
)
def test_an_unusable_store_gets_one_message_and_is_left_alone(kb, tmp_path, cli, spoil, message):
    kb.close()
    spoil(tmp_path / "four.kb")
    before = (tmp_path / "four.kb").read_bytes()
    write(tmp_path / "faq.csv", "question,answer", "Q?,A.")
    for arguments in (["ask", "four.kb", "claim"], ["import", "four.kb", "faq.csv"]):
        code, out, err = cli(*arguments)
        assert (code, out, err.count("\n")) == (2, "", 1)
        assert message in err
    assert (tmp_path / "four.kb").read_bytes() == before


def test_a_row_may_move_between_files_imported_together(build, tmp_path):
    kb, header = build(encoder="none"), "id,question,answer"
    kb.import_files([one := write(tmp_path / "one.csv", header, "1,One?,1", "2,Two?,2")])
    files = [write(tmp_path / "two.csv", header, "2,Two?,2"), write(one, header, "1,One?,1")]
    for replaces in (["one.csv"], []):
        kb.import_files(files, replaces=replaces, sync=True)
        assert kb.info().sources == {str(file): 1 for file in files}
        kb.undo()


def test_a_files_name_alone_does_not_make_it_another_source(build, tmp_path):
    kb, header = build(encoder="none"), "id,question,answer"
    car, home = (write(tmp_path / name / "faq.csv", header, f"{name},{name}?,{name}.") for name in ("car", "home"))
    kb.import_files([car, home])
    car.unlink()
    boat = write(tmp_path / "boat" / "faq.csv", header, "car,Boats?,No.")
    with pytest.raises(InputError, match="already belongs"):
        kb.import_files([boat])
    with pytest.raises(InputError, match="must name one of the sources"):
        kb.import_files([boat], replaces=["faq.csv"], sync=True)


def test_a_row_that_gains_an_access_list_stops_being_published(build, tmp_path):
    kb, header = build(encoder="none"), "id,question,answer,_acl_group_allow"
    kb.import_files([faq := write(tmp_path / "faq.csv", header, "1,Pay scales?,Secret.,")])
    assert kb.import_files([write(faq, header, "1,Pay scales?,Secret.,staff")])[0].removed == ["1"]


def test_undo_cannot_empty_a_files_knowledge_base(tmp_path):
    with KnowledgeBase.from_file(write(tmp_path / "f.csv", "question,answer", "Q?,A."), encoder="none") as kb:
        kb.add([Entry("x", ["New?"])])
        kb.undo()
        with pytest.raises(StoreError, match="nothing to undo"):
            kb.undo()
