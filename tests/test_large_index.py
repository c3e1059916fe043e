"""The paths of a large index, with its limits lowered so that a few thousand rows take them."""

import random
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from answerpick import Entry, KnowledgeBase, cache
from answerpick.formats import read_examples
from answerpick.search import cells, hybrid, lexical
from answerpick.search.segment import Columns
from answerpick.search.vectors import quantise
from answerpick.store import Store
from benchmarks.exact import exact_results

ENCODER = str(Path(__file__).parent / "stored" / "model-1")
SIZE = 4_000


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    limits = {
        cells: {"LARGE": 2_000, "_FIRST_ROUND": 500, "_LEADERS": 50, "_FEW_NEW_LEADERS": 2, "_FEWEST_KEPT": 200},
        hybrid: {"_MOST_EFFORT": 10_000, "_WORD_ROWS_A_ROW": 0.1, "_SHORTLIST": 100, "_FEW_ROWS": 100},
    }
    for module, values in limits.items():
        for name, value in values.items():
            monkeypatch.setattr(module, name, value)


@pytest.fixture(scope="module")
def entries(examples):
    words, choose = (examples / "insurance-faq.csv").read_text(encoding="utf-8").split(), random.Random(0)
    texts = dict.fromkeys(
        " ".join(words[choose.randrange(len(words) - 9) :][: choose.randint(4, 9)]) for _ in range(9_000)
    )
    tags = ({"tenth": str(n % 10), "hundredth": str(n % 100)} for n in range(SIZE))
    return [Entry(str(n), [text], "", metadata) for n, (text, metadata) in enumerate(zip(texts, tags, strict=False))]


@pytest.fixture(scope="module")
def questions(examples):
    return [example.question for example in read_examples(examples / "insurance-questions.csv")[::6]]


@pytest.mark.parametrize("encoder", [ENCODER, "none"], ids=["vectors", "words"])
def test_it_agrees_with_exact_search_and_never_breaks_a_filter(build, entries, questions, encoder):
    kb = build(entries, encoder=encoder)
    assert (len(kb.answerer().index.segments[0].cells.centres) > 50) == (encoder == ENCODER)
    for edited in (False, True):
        for where in (None, {"tenth": "3"}, {"tenth": "3", "hundredth": "13"}):
            results = [kb.ask(question, where=where) for question in questions]
            exact = exact_results(kb.answerer(), questions, kb.answerer().index.allowed(where))
            assert fmean(a.hits[0].id == b.hits[0].id for a, b in zip(results, exact, strict=True)) > 0.93
            expected = {entry.id for entry in kb.entries(where=where)}
            assert {hit.id for result in results for hit in result.hits} <= expected
            assert sorted(hit.id for hit in kb.ask(questions[0], top=SIZE, where=where).hits) == sorted(expected)
        if not edited:
            kb.remove({kb.ask(question).hits[0].id for question in questions})
            kb.add([Entry(f"new {n}", [q], "", {"tenth": "3"}) for n, q in enumerate(questions[:20])])
    assert [kb.ask(question).hits[0].id for question in questions[:20]] == [f"new {n}" for n in range(20)]
    assert len(kb.ask("鹦鹉").hits) == 3
    assert kb.rank("flood damage", ["Call us.", "Flood damage is covered."]).hits[0].id == "1"


def test_only_near_cells_are_read_and_rows_are_found_behind_removed_ones():
    draw = np.random.default_rng(0).normal
    vectors = quantise(draw(size=(40, 128)).repeat(SIZE // 40, axis=0) + draw(size=(SIZE, 128)))
    found, allowed = cells.Cells.of(vectors, np.arange(SIZE, dtype=np.uint64)[::-1] % 97), np.ones(SIZE, np.bool_)
    near, compared = found.nearest(vectors[0], None)
    assert (set(near) >= set(range(SIZE // 40)), compared < SIZE / 2) == (True, True)
    allowed[near] = False
    rows, _ = found.nearest(vectors[0], allowed)
    assert (len(rows) >= 200, allowed[rows].all()) == (True, True)
    assert found.distances(vectors[0]).tolist() == ((vectors > 0) != (vectors[0] > 0)).sum(axis=1).tolist()


def test_no_edit_reads_the_other_entries_again(build, entries, monkeypatch, tmp_path):
    kb = build(entries, "large.kb", encoder=ENCODER)
    base, read, columns_of = kb.answerer().index.segments[0], [], Columns.of.__func__
    monkeypatch.setattr(Columns, "of", classmethod(lambda *given: read.extend(given[1]) or columns_of(*given)))
    monkeypatch.setattr(Store, "pages", None)
    kb.add([Entry("7", ["Changed"])])
    assert kb.answerer().index.segments[0] is base
    for first, count in ((10, 200), (300, 1_000)):  # Merged beside the questions, and then at once.
        kb.add([Entry(entry.id, entry.questions, "", {"tenth": "x"}) for entry in entries[first : first + count]])
        kb.ask("claim")
        kb.close()
        kb = build([], "large.kb")
        assert (kb.answerer().index.drift, kb.answerer().index.rows) == (0, SIZE)
    assert len(read) == 1_201
    assert len(kb.ask("claim", top=SIZE, where={"tenth": "x"}).hits) == 1_200
    assert len(list(cache.folder("indexes").glob(f"*-{cache.key(tmp_path / 'large.kb')}/*/vectors.npy"))) == 1


def test_an_edit_during_the_first_indexing_is_not_missed(build, entries, tmp_path, monkeypatch):
    monkeypatch.setattr("answerpick.knowledge.indexing._ENTRIES_AT_ONCE", 100)
    writer = build(entries[:500], "faq.kb", encoder="none")

    def edit_once(task, done, total):
        if done == 200:
            writer.remove(["5", "450"])
            writer.add([Entry("6", ["Changed early"]), Entry("5", ["Back at the end"])])

    with KnowledgeBase.open(tmp_path / "faq.kb", progress=edit_once) as kb:
        results = [kb.ask("changed", top=600), build([], "faq.kb").ask("changed", top=600)]
    assert writer.get("450") is None
    assert results == [build(writer.entries(), encoder="none").ask("changed", top=600)] * 2


def test_postings_sorted_in_ranges_are_those_sorted_at_once(entries, monkeypatch):
    columns = Columns.of(entries[:300])
    whole = lexical.Postings.of(columns.text, columns.length, columns.passage)
    monkeypatch.setattr(lexical, "_SORTED_AT_ONCE", 500)
    ranged = lexical.Postings.of(columns.text, columns.length, columns.passage)
    assert all(np.array_equal(values, getattr(ranged, name)) for name, values in vars(whole).items())
