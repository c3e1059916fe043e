"""Any run of edits, learning and reopening answers as the same entries and model do when loaded afresh."""

import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from answerpick import Entry, Example, KnowledgeBase, cache
from answerpick.knowledge import indexing, shelf
from answerpick.store import Store
from answerpick.store.location import locate

ENCODER = str(Path(__file__).parent / "stored" / "model-1")
WORDS = {"billing": "walrus", "claims": "trumpet", "renewals": "meadow"}
TEAMS = [Entry(team, [f"How do I reach the {team} team?"], f"Write to {team}.") for team in WORDS]
FRAMES = ["who handles {} {}", "I need {} {}", "where is {} {}", "call {} {}", "{} {}"]
EXAMPLES = [
    Example(frame.format(word, when), [team])
    for team, word in WORDS.items()
    for frame in FRAMES
    for when in ("today", "now", "soon", "later")
]
QUESTIONS = ["is my car not covered", "I need walrus", "flood claim"]

texts = st.lists(st.sampled_from(["car", "claim", "flood", "not", "my", "covered", "is"]), min_size=1, max_size=5).map(
    " ".join
)
contents = st.builds(
    Entry,
    st.sampled_from("abcdefghij"),
    st.lists(texts, max_size=3),
    texts,
    st.fixed_dictionaries({}, optional={"product": st.sampled_from(["car", "home"])}),
)


class Editing(RuleBasedStateMachine):
    """`states` holds what each change in force should have left, kept by other means than the store's."""

    def __init__(self, location, seen):
        super().__init__()
        self.location, self.seen = location, seen
        self.kb = KnowledgeBase.open(location, encoder=ENCODER)
        self.follower = KnowledgeBase.open(location)
        self.kb.add(TEAMS)
        self.states = [{entry.id: entry for entry in TEAMS}]

    def teardown(self):
        self.kb.close()
        self.follower.close()

    def _expect(self, entries):
        if entries != self.states[-1]:
            self.states.append(entries)

    @initialize(entries=st.lists(contents, min_size=3, max_size=6, unique_by=lambda entry: entry.id))
    def fill(self, entries):
        self.add(entries)

    @rule(entries=st.lists(contents, min_size=1, max_size=6, unique_by=lambda entry: entry.id))
    def add(self, entries):
        self.kb.add(entries)
        self._expect(self.states[-1] | {entry.id: entry for entry in entries})

    @rule(content=contents, data=st.data())
    def overwrite(self, content, data):
        self.add([replace(content, id=data.draw(st.sampled_from(sorted(self.states[-1]))))])

    @precondition(lambda self: len(self.states[-1]) > 1)
    @rule(data=st.data(), forget=st.sampled_from([False, False, True]))
    def remove(self, data, forget):
        gone = data.draw(st.sampled_from(sorted(self.states[-1])))
        self.kb.remove([gone], forget=forget)
        self._expect({id: entry for id, entry in self.states[-1].items() if id != gone})
        self.states = self.states[-1:] if forget else self.states

    @precondition(lambda self: len(self.states) > 1)
    @rule()
    def undo(self):
        self.kb.undo()
        self.states.pop()

    @precondition(lambda self: not self.kb.info().learned)
    @rule()
    def learn(self):
        if self.kb.learn(EXAMPLES).adopted:
            self.states.append(self.states[-1])

    @rule(lose_cache=st.booleans())
    def reopen(self, lose_cache):
        self.kb.close()
        if lose_cache:
            shutil.rmtree(cache.folder("indexes"), ignore_errors=True)
        self.kb = KnowledgeBase.open(self.location)

    @rule()
    def follow(self):
        self._compare(self.follower)

    @invariant()
    def answers_as_a_fresh_one(self):
        assert {entry.id: entry for entry in self.kb.entries()} == self.states[-1]
        self._compare(self.kb)

    def _compare(self, kb):
        source = Store(locate(self.location), create=False)
        with KnowledgeBase.open(":memory:", encoder=ENCODER) as fresh, closing(source.database):
            fresh.add([entry for _, entry in sorted(self.states[-1].items(), reverse=True)])
            if (in_force := source.head().settings).model:
                fresh._store.put_model(source.model(in_force.model))
                fresh._store.commit("learning", {}, in_force)
            filters = [None, *({"product": "car"} for entry in fresh.entries() if entry.metadata)][:2]
            for question in QUESTIONS:
                for where in filters:
                    assert kb.ask(question, top=20, where=where) == fresh.ask(question, top=20, where=where)
        index = kb.answerer().index
        self.seen.add((bool(in_force.model), len(index.segments) > 1, index.alive is not None))


def test_any_run_of_changes_answers_as_a_fresh_load(new_place, monkeypatch):
    # So that a few entries are enough to be cached, saved with their edits, and merged.
    monkeypatch.setattr(shelf, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(indexing, "_MOST_DRIFT", 4)
    monkeypatch.setattr(indexing, "_MOST_DRIFT_SHARE", 0.6)
    seen = set()
    chosen = settings(
        max_examples=3,
        stateful_step_count=20,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(1)(lambda: Editing(new_place(), seen)), settings=chosen)
    assert any(learned for learned, _, _ in seen)
    assert any(added and removed for _, added, removed in seen)
