import json
import random
import shutil
from statistics import fmean

import numpy as np
import pytest

from answerpick import Entry, Example, InputError, KnowledgeBase, ModelError
from answerpick.formats import read_entries, read_examples
from answerpick.matching.judging import fewest_examples, safe_threshold
from answerpick.matching.learning import Outcomes

# Each team is known by a code word that says nothing of its subject, so only learning can connect them.
TEAMS = {"billing": "walrus", "claims": "trumpet", "renewals": "meadow", "travel": "granite", "pets": "saffron"}
FRAMES = ["who handles {}", "I need {}", "put me through to {}", "{} please", "is {} open", "where is {}"]
TIMES = ["", "today", "now", "this week", "at noon", "on Monday", "soon", "later", "tonight", "tomorrow"]


def team_entries():
    return [Entry(team, [f"How do I reach the {team} team?"], f"Write to {team}.") for team in TEAMS]


def coded(times):
    return [Example(f"{f.format(word)} {t}", [team]) for team, word in TEAMS.items() for f in FRAMES for t in times]


def accuracy(kb, examples):
    return fmean(kb.ask(example.question).hits[0].id in example.ids for example in examples)


@pytest.fixture(scope="module")
def taught_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("taught") / "taught.kb"
    with KnowledgeBase.open(path) as kb:
        kb.add(team_entries())
        assert kb.learn(coded(TIMES[:8]), max_error=0.05).adopted
    return path


@pytest.fixture
def taught(taught_file, tmp_path):
    with KnowledgeBase.open(shutil.copy(taught_file, tmp_path / "taught.kb")) as kb:
        yield kb


def test_learning_improves_new_questions_and_can_be_undone(taught, build):
    untaught = build(team_entries())
    assert accuracy(untaught, coded(TIMES[8:])) < 0.6
    assert accuracy(taught, coded(TIMES[8:])) > 0.95
    assert taught.ask("Can a parrot learn 2 languages?").decision == "none"
    assert taught.undo().summary == "learning"
    assert taught.ask("walrus") == untaught.ask("walrus")
    assert taught.promise is None


def test_learning_is_seeded_and_encodes_no_entry(build, encoded):
    first, second = build(team_entries()), build(team_entries())
    encoded.clear()
    examples = coded(TIMES[:2])
    assert first.learn(examples, seed=3) == second.learn(examples, seed=3)
    assert set(encoded) == {example.question for example in examples}
    assert first.ask("a walrus", top=5) == second.ask("a walrus", top=5)


@pytest.mark.parametrize("encoder", [None, "none"])
def test_it_learns_from_phrasings_alone_but_promises_nothing(build, encoder):
    entries = [Entry(team, [e.question for e in coded(TIMES[:3]) if e.ids[0] == team]) for team in TEAMS]
    learning = build(entries, encoder=encoder).learn(max_error=0.05)
    assert learning.new["P@1"].count == 85
    assert learning.new["P@1"].value > 0.9
    assert learning.promise is None
    assert "Phrasings do not count" in learning.notes[0]


def test_the_example_faq_gains_on_questions_kept_back(build, examples):
    kb = build(read_entries(examples / "insurance-faq.csv").entries)
    labelled = read_examples(examples / "insurance-questions.csv")
    learning = kb.learn(labelled)
    assert learning.adopted
    assert learning.new["P@1"].value > learning.old["P@1"].value
    assert not kb.learn(labelled).adopted
    assert not kb.learn(labelled[::3]).adopted


def test_an_entry_added_or_reworded_later_competes_as_it_would_unlearned(taught, build):
    later = [
        Entry("boats", ["Who do I ask about boats?"], "The marine desk."),
        Entry("pets", ["Who handles caravans?"], "Us."),
    ]
    taught.add(later)
    untaught = build(taught.entries())
    for question, id in (("who handles boats today", "boats"), ("who handles my caravan", "pets")):
        assert taught.ask(question).hits[0].id == id
        assert taught.ask(question).hits == untaught.ask(question).hits
    assert taught.ask("put me through to walrus").hits[0].id == "billing"


def test_a_removed_entry_never_returns_through_what_was_learned(taught):
    taught.remove(["billing"])
    result = taught.ask("who handles walrus today", top=9)
    assert "billing" not in [hit.id for hit in result.hits]
    assert result.decision != "answer"


def test_an_exact_phrasing_still_wins_after_learning(build):
    near = [f"{frame.format('travel cover')} {time}" for frame in FRAMES for time in TIMES[1:4]]
    kb = build(
        [*team_entries(), Entry("x", ["Travel cover"], "Basic."), Entry("y", ["Travel cover plus", *near], "Plus.")]
    )
    assert kb.learn(coded(TIMES[:2])).adopted
    assert kb.ask("travel cover?").answer == "Basic."


def test_noise_is_not_adopted(build, examples):
    kb = build(read_entries(examples / "insurance-faq.csv").entries)
    labelled = read_examples(examples / "insurance-questions.csv")
    labels = random.Random(0).sample([example.ids for example in labelled], len(labelled))
    assert not kb.learn(Example(each.question, ids) for each, ids in zip(labelled, labels, strict=True)).adopted
    assert not kb.info().learned


def test_too_little_data_changes_nothing_and_unknown_ids_are_listed(kb):
    before = kb.info()
    learning = kb.learn([Example("river came in", ["c"]), Example("boats", ["zz"])])
    assert (learning.adopted, learning.unknown_ids) == (False, ["zz"])
    assert "too little" in learning.verdict
    assert '"zz"' in learning.notes[0]
    assert kb.info() == before


def test_an_interrupted_learning_leaves_the_old_model(taught, tmp_path):
    def interrupt(task, done, total):
        if task == "Learning" and done == total:
            raise KeyboardInterrupt

    before = taught.info(), taught.ask("walrus")
    with KnowledgeBase.open(tmp_path / "taught.kb", progress=interrupt) as kb, pytest.raises(KeyboardInterrupt):
        kb.learn(coded(TIMES[8:]))
    assert (taught.info(), taught.ask("walrus")) == before


def test_a_promise_sets_the_threshold_and_edits_make_it_stale(taught, cli):
    promise = taught.promise
    assert (promise.max_error, promise.examples, promise.stale) == (0.05, 120, False)
    for example in coded(TIMES[8:]):
        result = taught.ask(example.question)
        assert (result.decision == "answer") == (result.hits[0].confidence >= promise.threshold)
    assert "stale" in taught.add([Entry("boats", ["Boats?"], "No.")]).notes[0]
    assert "stale" in cli("info", "taught.kb").out
    assert "stale" in cli("ask", "taught.kb", "walrus").err
    taught.undo()
    assert taught.promise == promise


@pytest.mark.parametrize("flattery", [0.0, 0.05, 0.2])
def test_the_threshold_keeps_its_promise_even_when_confidence_flatters(flattery):
    draw, broken, made = np.random.default_rng(0), 0, 0

    def truth(confidence):
        return confidence - flattery * (1 - confidence) * 4

    population = draw.beta(6, 0.7, 100_000)
    for _ in range(300):
        confidence = draw.choice(population, 600)
        if threshold := safe_threshold(Outcomes(draw.random(600) < truth(confidence), confidence), 0.05):
            made += 1
            broken += 1 - truth(population[population >= threshold]).mean() > 0.05
    assert made > 200
    assert broken <= 0.1 * 300 + 2 * (300 * 0.1 * 0.9) ** 0.5


def test_no_threshold_comes_from_too_few_answers():
    count = fewest_examples(0.05)
    assert safe_threshold(Outcomes(np.ones(count - 1, bool), np.full(count - 1, 0.9)), 0.05) is None
    assert safe_threshold(Outcomes(np.ones(count, bool), np.full(count, 0.9)), 0.05) == 0.9


def test_forgetting_or_a_new_encoder_drops_the_model_and_says_so(taught):
    assert "learn" in taught.add([Entry("z", ["怎样办理退保手续"], "请提交申请。")]).notes[-1]
    assert not taught.info().learned
    taught.undo()
    assert taught.info().learned
    assert "learn" in taught.remove(["pets"], forget=True).notes[0]
    assert (taught.info().learned, taught.promise) == (False, None)


def test_a_reranker_becomes_a_feature(build):
    kb = build(team_entries())
    assert kb.learn(coded(TIMES[:2]), reranker="cross-encoder/ms-marco-MiniLM-L6-v2").adopted
    assert "reranker" in kb.answerer().model.names
    assert accuracy(kb, coded(TIMES[9:])) > 0.9
    with pytest.raises(ModelError, match="PairScorer"):
        kb.learn(reranker="sentence-transformers/all-MiniLM-L6-v2")


def test_a_bad_error_rate_is_refused(kb):
    with pytest.raises(InputError, match="between 0 and 1"):
        kb.learn(max_error=5)


def test_learn_prints_the_comparison(cli, build, tmp_path):
    build(team_entries(), "teams.kb")
    lines = [json.dumps({"question": example.question, "ids": example.ids}) for example in coded(TIMES[:4])]
    (tmp_path / "examples.jsonl").write_text("\n".join(lines))
    code, out, _ = cli("learn", "teams.kb", "examples.jsonl", "--max-error", 0.1)
    assert code == 0
    assert all(text in out for text in ("old", "new", "P@1", "now in use", "at most 10.0%"))
    assert "head" in cli("ask", "teams.kb", "walrus", "--explain").out
    assert json.loads(cli("learn", "teams.kb", "--json").out)["adopted"] is False


def test_check_finds_conflicts_thefts_and_overlaps(kb, cli):
    assert kb.check() == []
    kb.add(
        [
            Entry("a2", ["how do I cancel my policy"], "Ring us."),
            Entry("car", ["What is my excess?"], "£250", {"product": "car"}),
            Entry("home", ["What is my excess?"], "£100", {"product": "home"}),
            Entry("pets", ["Do you insure dogs?", "Can I insure my cat?", "How can I file a claim?"], "No pets."),
            Entry("d2", ["When is the premium due for payment?"], "Monthly."),
        ]
    )
    found = {(clash.kind, clash.id, clash.other) for clash in kb.check()}
    assert {("conflict", "a", "a2"), ("stolen", "pets", "b"), ("overlap", "d2", "d")} <= found
    assert not {"car", "home"} & {id for _, id, _ in found}
    assert cli("check", "four.kb").out.splitlines()[1].startswith("conflict")


def test_copies_of_a_question_cannot_carry_a_promise(kb):
    examples = [Example("stop my policy", ["a"]), Example("flood cover?", ["c"])] * 100
    assert kb.learn(examples, max_error=0.05).promise is None


def test_an_entry_with_the_right_answer_counts_as_right(kb):
    kb.add([Entry("twin", ["Do you pay for floods?"], kb.get("c").answer)])
    assert kb.evaluate([Example("Is flood damage covered?", ["twin"])]).metrics["P@1"].value == 1
