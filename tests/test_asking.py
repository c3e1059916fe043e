import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from answerpick import Entry, InputError, KnowledgeBase
from answerpick.formats import read_entries, read_examples

FILLER = "The terms of this policy apply to every insured person named in the schedule, wherever they live. "


def best(kb, question, **options):
    return kb.ask(question, **options).hits[0].id


def test_a_paraphrase_is_answered(kb):
    result = kb.ask("I want to cancel my insurance")
    assert (result.decision, result.answer) == ("answer", "Send us the cancellation form.")
    assert result.hits[0].matched == "How do I cancel my policy?"


@pytest.mark.parametrize("encoder", [None, "none"])
@pytest.mark.parametrize("size", [1, 4, 500])
def test_the_best_of_a_bad_set_is_not_an_answer(build, four, size, encoder):
    more = [Entry(f"n{n}", [f"Can I renew add-on {n}?"], f"Yes, for {n} pounds.") for n in range(size - 4)]
    result = build([*four, *more][:size], encoder=encoder).ask("Can a parrot learn 2 languages?")
    assert (result.decision, result.answer) == ("none", None)
    assert result.hits


def test_top_only_cuts_the_list(kb):
    kb.add(Entry(f"n{n}", [f"How do I cancel add-on {n}?"], f"Use form {n}.") for n in range(60))
    results = [kb.ask("stop my policy", top=top) for top in (1, 2, 5, 30, 100)]
    assert [len(result.hits) for result in results] == [1, 2, 5, 30, 64]
    for shorter, longer in pairwise(results):
        assert longer.hits[: len(shorter.hits)] == shorter.hits
        assert longer.decision == shorter.decision
    assert results[0].hits[0].id == "a"


def test_an_exact_phrasing_beats_many_near_ones(build):
    near = [
        f"{start} travel cover {end}"
        for start in ("Is there", "I need")
        for end in ["plus", "extra", "too", "now", "please"]
    ]
    kb = build([Entry("x", ["Travel cover"], "Basic."), Entry("y", ["Travel cover plus", *near], "Plus.")])
    assert kb.ask("travel cover?").answer == "Basic."


@pytest.mark.parametrize("question", ["What is my excess?", "how much is the excess"])
def test_one_question_with_two_answers_needs_a_filter(kb, question):
    kb.add(
        [
            Entry("car", ["What is my excess?"], "Your excess is £250.", {"product": "car"}),
            Entry("home", ["What is my excess?"], "£100.", {"product": "home"}),
        ]
    )
    assert kb.ask(question).decision == "clarify"
    assert kb.ask(question, where={"product": "home"}).answer == "£100."


def test_hits_with_one_answer_do_not_compete(kb):
    kb.add(Entry(id, ["How can I reach you by phone?"], "Call the number on your card.") for id in ("p", "q", "r"))
    assert kb.ask("how do I reach you on the phone").answer == "Call the number on your card."


@pytest.mark.parametrize("encoder", [None, "none"])
def test_chinese_needs_no_option(build, encoder):
    questions = ["如何申请车险理赔", "怎样办理退保手续", "保费什么时候交"]
    kb = build([Entry(str(n), [question], f"答案{n}") for n, question in enumerate(questions)], encoder=encoder)
    assert [best(kb, question) for question in ("退保", "車險理賠", "保费？")] == ["1", "0", "2"]


def test_the_end_of_a_long_answer_is_read(build):
    endings = {"drones": "Drones are covered while stored at home.", "ears": "Hearing aids are covered up to £2,000."}
    kb = build(Entry(id, [], FILLER * 48 + ending) for id, ending in endings.items())
    hit = kb.ask("do you cover hearing aids").hits[0]
    assert hit.id == "ears"
    assert hit.matched.endswith(endings["ears"])
    assert best(kb, "what about my quadcopter drone") == "drones"


@pytest.mark.parametrize(
    ("story", "ending"),
    [
        ("I am a customer of long standing. My premium is due each month. ", "Anyway, is flood damage covered?\n\nBye"),
        ("We had a lovely holiday by the sea, and the children swam all day. ", "so is damage from a flood covered"),
    ],
)
def test_a_question_at_the_end_of_an_email_is_found(kb, story, ending):
    assert kb.ask(story * 40 + ending).answer == "Only with the flood add-on."


def test_two_questions_in_one_email_are_not_given_one_answer(kb):
    result = kb.ask(f"Is flood damage covered? {FILLER * 5} When is my premium due?")
    assert result.decision == "clarify"
    assert {hit.id for hit in result.hits[:2]} == {"c", "d"}


def test_neither_row_order_nor_company_changes_a_result(build, examples):
    entries = [*read_entries(examples / "insurance-faq.csv").entries, *(Entry(id, ["Twin"], id) for id in "stuv")]
    forward, backward = build(entries), build(entries[::-1])
    questions = ["twin", FILLER * 36, *(e.question for e in read_examples(examples / "insurance-questions.csv")[:60])]
    alone = [forward.ask(question, top=70) for question in questions]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda question: backward.ask(question, top=70), questions)) == alone


@pytest.mark.parametrize("encoder", [None, "none"])
@pytest.mark.parametrize("question", ["", "  ", "???", "🙂", "is it", "\0", "?" * 1000, "x" * 5000])
def test_a_question_with_no_substance_is_declined(build, four, encoder, question):
    result = build(four, encoder=encoder).ask(question, top=10)
    assert result.decision != "answer"
    assert all(math.isfinite(hit.confidence) for hit in result.hits)


def test_small_and_empty_knowledge_bases(build, kb):
    assert len(kb.ask("claim", top=10).hits) == 4
    assert build().ask("anything").to_dict() == {"question": "anything", "decision": "none", "answer": None, "hits": []}
    kb.remove("abcd"[n] for n in range(4))
    assert kb.ask("claim").hits == []


@pytest.mark.parametrize("encoder", [None, "none"])
def test_a_question_of_stop_words_is_found(build, four, encoder):
    kb = build([*four, Entry("on", ["Is it on?"], "Yes."), Entry("smile", ["🙂"], "Hello.")], encoder=encoder)
    assert kb.ask("Is it on?").answer == "Yes."
    assert kb.ask("🙂").answer == "Hello."


@pytest.mark.parametrize("encoder", [None, "none"])
@pytest.mark.parametrize("frame", ["{}", "Please tell me: {}"])
def test_negation_order_and_single_letters_count(build, encoder, frame):
    questions = [
        "What is covered?",
        "What is not covered?",
        "term to whole life",
        "whole life to term",
        "Part A cost",
        "Part B cost",
    ]
    kb = build([Entry(q, [q], f"Answer {n}.") for n, q in enumerate(questions)], encoder=encoder)
    assert [best(kb, frame.format(question)) for question in questions] == questions


def test_the_opposite_of_a_stored_question_does_not_get_its_answer(kb):
    kb.add([Entry("x", ["What is covered?"], "Fire and theft.")])
    assert kb.ask("What isn't covered?").decision != "answer"


def test_filters_apply_before_candidates_are_cut(build):
    cars = [Entry(f"c{n}", [f"What is the excess on car {n}?"], f"{n}", {"product": "car"}) for n in range(600)]
    kb = build([*cars, Entry("home", ["How much do I pay myself?"], "£100", {"product": "home"})])
    assert best(kb, "What is the excess on car 7?", top=1, where={"product": "home"}) == "home"
    assert kb.ask("excess", where={"product": "boat"}).hits == []
    with pytest.raises(InputError, match=r"'produce'.*product"):
        kb.ask("excess", where={"produce": "home"})


def test_an_english_encoder_is_not_trusted_with_chinese_and_gives_way(kb, caplog):
    assert all(kb.ask(question).decision == "none" for question in ("怎样办理退保手续", "Как отменить полис?"))
    report = kb.add([Entry("z", ["怎样办理退保手续"], "请提交退保申请。")])
    assert "multilingual" in report.notes[0]
    assert "multilingual" in caplog.text
    assert "multilingual" in kb.info().encoder
    assert best(kb, "洪水造成的损失赔吗") == "c"
    kb.undo()
    assert "multilingual" not in kb.info().encoder


def test_another_language_in_the_latin_alphabet_gets_the_multilingual_encoder(build):
    kb = build([Entry("1", ["Hoe kan ik mijn verzekering opzeggen?"], "Stuur ons het formulier.")])
    assert "multilingual" in kb.info().encoder


def test_rank_orders_given_texts_and_stores_nothing(kb):
    texts = ["Call us.", "", "Yes, hail damage is covered.", *(f"Office {n} opens at nine." for n in range(40))]
    for ranker in (kb, KnowledgeBase.open(":memory:")):
        before = ranker.info()
        hits = ranker.rank("is hail covered", texts).hits
        assert (hits[0].id, hits[0].answer) == ("2", texts[2])
        assert sorted(int(hit.id) for hit in hits) == list(range(len(texts)))
        assert ranker.info() == before
    assert kb.rank("is hail covered", []).hits == []


def test_explain_names_what_set_the_winner_apart(kb):
    winner, second = kb.ask("cancel the policy", top=2, explain=True).hits
    assert winner.signals[0].effect > 0 > second.signals[0].effect
    assert any("similarity" in signal.name for signal in winner.signals)


@pytest.mark.parametrize(
    ("question", "options"),
    [("x" * 20_001, {}), (None, {}), ("\ud800", {}), ("q", {"top": 0}), ("q", {"where": {"a": 1}})],
)
def test_a_bad_question_or_option_is_refused(kb, question, options):
    with pytest.raises(InputError):
        kb.ask(question, **options)


def test_many_entries_with_one_phrasing_still_ask_to_clarify(build):
    kb = build(Entry(str(n), ["What is my excess?"], f"£{n}00", {"product": str(n)}) for n in range(9))
    assert kb.ask("What is my excess?").decision == "clarify"


def test_a_polite_ending_points_to_the_sentence_before(kb):
    story = "We had a lovely holiday by the sea, and the children swam all day. " * 12
    assert kb.ask(story + "I want to cancel my policy. Can you help?").answer == "Send us the cancellation form."
