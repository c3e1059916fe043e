"""Carries out a planned edit: encode first, then commit it in one transaction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from answerpick.knowledge.edits import Plan, Report, require_known
from answerpick.knowledge.encoding import Batches, choose_encoder, encode_missing, locally
from answerpick.progress import Progress
from answerpick.records import Entry
from answerpick.runtime import models
from answerpick.runtime.encoder import Encoder
from answerpick.search.rows import rows_of
from answerpick.store import EDITOR, Change, Settings, Store


@dataclass(frozen=True, slots=True)
class _Ready:
    head: Change
    plan: Plan
    settings: Settings
    vectors: dict[bytes, bytes]


def apply(
    store: Store, planner: Callable[[], Plan], encoder: str | None, progress: Progress, encode: Batches = locally
) -> list[Report]:
    """Commit what `planner` decides, with `encoder` if one is requested. An edit that changes nothing is not logged."""
    ready = _prepare(store, planner, encoder, progress, encode)
    if ready.plan.edits or ready.settings != ready.head.settings:
        with store.writing():
            store.put_vectors(ready.settings.fingerprint, ready.vectors)
            if store.head() != ready.head:  # Someone else wrote meanwhile. Most of the encoding still holds.
                ready = _prepare(store, planner, encoder, progress, locally)
                store.put_vectors(ready.settings.fingerprint, ready.vectors)
            store.commit(ready.plan.summary, ready.plan.edits, ready.settings)
    return _reports(ready.plan, ready.head.settings, ready.settings)


def preview(store: Store, planner: Callable[[], Plan], encoder: str | None) -> list[Report]:
    """The reports that `apply` would give. Nothing is written, and no model is loaded."""
    with store.reading():
        before, plan = store.head().settings, planner()
        after = choose_encoder(store, _aged(before, plan), encoder, _written(plan))
    return _reports(plan, before, after if after.encoder == before.encoder else _unlearned(after))


def forget(store: Store, ids: Sequence[str], encoder: Encoder | None) -> Report:
    """Erase entries, removed ones too, with their past versions and the vectors that no other entry uses."""
    with store.writing():
        versions = [stored.entry for stored in store.versions(ids)]
        known = {entry.id for entry in versions}
        require_known([id for id in ids if id not in known])
        others = (stored.entry for stored in store.entries() if stored.entry.id not in known)
        kept = {row.digest() for entry in others for row in rows_of(entry, encoder)}
        before = store.head().settings
        after = _unlearned(before)
        store.forget(f"erasure of {len(known):,} of the entries", list(known), kept, after)
    return Report(EDITOR, removed=sorted(known), notes=_news(before, after))


def _reports(plan: Plan, before: Settings, after: Settings) -> list[Report]:
    *reports, last = plan.reports or [Report(EDITOR)]
    return [*reports, replace(last, notes=[*last.notes, *_news(before, after)])]


def _written(plan: Plan) -> list[Entry]:
    return [stored.entry for stored in plan.edits.values() if stored]


def _aged(settings: Settings, plan: Plan) -> Settings:
    """A promise about errors was shown on the entries as they were."""
    if plan.edits and settings.promise:
        return replace(settings, promise=replace(settings.promise, stale=True))
    return settings


def _unlearned(settings: Settings) -> Settings:
    return replace(settings, model="", promise=None)


def _news(before: Settings, after: Settings) -> list[str]:
    """What an edit did to the settings that its author may not expect."""
    notes = []
    if after.automatic and (before.encoder, after.encoder) == (models.ENGLISH, models.MULTILINGUAL):
        notes.append(
            f"The entries are no longer all English, so they now use the multilingual encoder, {after.encoder}."
        )
    if (before.model and not after.model) or (before.promise and not after.promise):
        notes.append("What was learned, and any promise about errors, no longer applies. Run `answerpick learn` again.")
    if after.promise and after.promise != before.promise:
        notes.append(str(after.promise))
    return notes


def _prepare(
    store: Store, planner: Callable[[], Plan], requested: str | None, progress: Progress, encode: Batches
) -> _Ready:
    with store.reading():
        head, plan = store.head(), planner()
        entries, settings = _written(plan), _aged(head.settings, plan)
        if plan.edits and not entries and requested is None:  # A removal needs no model.
            return _Ready(head, plan, settings, {})
        settings = choose_encoder(store, settings, requested, entries)
    encoder = models.load_encoder(settings.encoder)
    settings = replace(settings, fingerprint=encoder.fingerprint if encoder else "")
    if settings.fingerprint != head.settings.fingerprint:
        settings = _unlearned(settings)
        entries += [stored.entry for stored in store.entries() if stored.entry.id not in plan.edits]
    if encoder is None:
        return _Ready(head, plan, settings, {})
    rows = [row for entry in entries for row in rows_of(entry, encoder)]
    return _Ready(head, plan, settings, encode_missing(store, encoder, rows, progress, encode))
