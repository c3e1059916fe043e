"""`KnowledgeBase`, the main job's public face."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from answerpick import cache, formats
from answerpick.errors import InputError, StoreError
from answerpick.evaluation.evaluation import Evaluation
from answerpick.knowledge import edits, evaluating, writing
from answerpick.knowledge.advisers import Advisers
from answerpick.knowledge.asking import Answerer, check_request
from answerpick.knowledge.checking import Clash, check
from answerpick.knowledge.desk import Desk
from answerpick.knowledge.edits import Plan, Report
from answerpick.knowledge.encoding import Batches, choose_encoder, locally
from answerpick.knowledge.following import Follower
from answerpick.knowledge.importing import plan_import
from answerpick.knowledge.labels import checked_examples
from answerpick.knowledge.learning import learn
from answerpick.knowledge.spreading import on_ray
from answerpick.knowledge.verdicts import Learning
from answerpick.progress import Progress, silent
from answerpick.records import (
    Columns,
    Entry,
    Example,
    FileName,
    Filter,
    Hit,
    Reading,
    Result,
    checked_text,
    checked_texts,
)
from answerpick.runtime.models import canonical, load_encoder
from answerpick.search.index import require_keys
from answerpick.store import Change, Promise, Store, copying
from answerpick.store.location import locate
from answerpick.store.schema import FORMAT
from answerpick.store.sqlite import Sqlite

_log = logging.getLogger("answerpick")
_RECOGNISED = Columns()


@dataclass(frozen=True, slots=True)
class Info:
    """`encoder` is None until the first entries decide it. `changes` are the latest, newest first."""

    format: int
    entries: int
    encoder: str | None
    automatic_encoder: bool
    learned: bool
    promise: Promise | None
    sources: Mapping[str, int]
    changes: Sequence[Change]


class KnowledgeBase:
    """Entries to answer from. Get one from `open` or `from_file`; threads may share it.

    Every edit is atomic, and the next question sees it, in this process and any other.
    """

    def __init__(self, store: Store, progress: Progress = silent) -> None:
        self._store = store
        self._progress = progress
        self._follower = Follower(store, progress)
        self._mirrors_a_file = False
        self._undo_floor = 0

    @classmethod
    def open(
        cls, path: FileName, *, encoder: str | None = None, create: bool = True, progress: Progress = silent
    ) -> Self:
        """Open a knowledge base file, a "postgresql://" address, or with ":memory:" one that is never saved.

        `encoder` is a hub name, a folder, "none" for words alone, or "auto" to follow the entries' language. It is
        recorded, so give it only to change it.
        """
        kb = cls(Store(locate(path), create=create), progress)
        if encoder is not None:
            with ExitStack() as on_failure:
                on_failure.push(kb)
                kb._apply(lambda: Plan("change of encoder"), encoder)
                on_failure.pop_all()
        return kb

    @classmethod
    def from_file(
        cls, path: FileName, *, encoder: str | None = None, columns: Columns = _RECOGNISED, progress: Progress = silent
    ) -> Self:
        """Answer straight from a file of entries. Its encoding is cached; edits last only until `close`."""
        stamp = cache.stamp(*formats.source_files(Path(path)))
        file = Path(path).resolve()
        folder = cache.folder("files", cache.key(FORMAT, file, encoder and canonical(encoder), columns))
        cache.claim(folder, file)
        kb = cls(Store(folder / "entries.kb", create=True), progress)
        if kb._store.remark("stamp") != stamp:
            _tell(kb.import_files([path], encoder=encoder, columns=columns, sync=True))
            kb._store.set_remark("stamp", stamp)
        kb._mirrors_a_file, kb._undo_floor = True, kb._store.head().number
        return kb

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._follower.settle()
        self._store.database.close()

    def __len__(self) -> int:
        return self._store.count()

    @property
    def promise(self) -> Promise | None:
        """The error rate that `learn` last promised, if one is in force."""
        return self._store.head().settings.promise

    def ask(self, question: str, *, top: int = 3, where: Filter | None = None, explain: bool = False) -> Result:
        """Find the best entries among those whose metadata has every item of `where`.

        With `explain`, each hit lists the signals that placed it.
        """
        check_request(top, where)
        answerer = self.answerer()
        return answerer.ask(question, top, answerer.index.allowed(where), explain)

    def rank(self, question: str, texts: Iterable[str], *, explain: bool = False) -> Result:
        """Rank given texts as answers, storing nothing. Every text gets a hit, whose id is its place from "0"."""
        given = checked_texts(texts, "texts")
        entries = [Entry(str(place), (), text) for place, text in enumerate(given) if text.strip()]
        answerer = self.answerer()
        if not answerer.index.rows:
            settings = choose_encoder(self._store, self._store.head().settings, None, entries)
            answerer = replace(answerer, encoder=load_encoder(settings.encoder))
        # Joined to the stored entries, which know better than a few texts how common each word is.
        columns = self._follower.columns(entries, answerer.encoder)
        index = answerer.index.edited([], columns)
        allowed = np.zeros(index.size, np.bool_)
        allowed[index.size - len(columns.length) :] = True
        result = replace(answerer, index=index).ask(question, len(entries), allowed, explain)
        ranked = {hit.id for hit in result.hits}
        rest = [Hit(str(place), text, 0.0, text) for place, text in enumerate(given) if str(place) not in ranked]
        return replace(result, hits=[*result.hits, *rest])

    def evaluate(self, examples: Iterable[Example]) -> Evaluation:
        """Ask every example's question, and score the results beside plain BM25."""
        return evaluating.evaluate(self.answerer(), checked_examples(examples), self._progress)

    def learn(
        self,
        examples: Iterable[Example] = (),
        *,
        max_error: float | None = None,
        reranker: str | None = None,
        signals: Sequence[str] = (),
        seed: int = 0,
    ) -> Learning:
        """Learn afresh from `examples` and the entries' phrasings, and adopt the result if it is better.

        `max_error` sets the threshold so that at most that share of answers is wrong. `reranker` names a cross-encoder,
        and `signals` further encoders such as trained networks, to add as features. `undo` reverses it.
        """
        self._own_store()
        return learn(
            self._store,
            self._follower.current(),
            checked_examples(examples),
            max_error=max_error,
            advisers=Advisers.named(reranker, checked_texts(signals, "signals"), self._follower.vectors_of),
            seed=seed,
            progress=self._progress,
        )

    def check(self) -> list[Clash]:
        """Find entries that conflict or take each other's questions."""
        return check(self.answerer(), self._progress)

    def add(self, entries: Iterable[Entry]) -> Report:
        """Add entries. One with an id already in use replaces that entry."""
        if isinstance(entries, Entry):
            raise InputError("add takes a list of entries: kb.add([entry]).")
        given = list(entries)
        reports = self._apply(lambda: edits.plan_add(self._store, given), None)
        _tell(reports)
        return reports[0]

    def import_files(
        self,
        paths: Iterable[FileName],
        *,
        encoder: str | None = None,
        columns: Columns = _RECOGNISED,
        id_prefix: str = "",
        replaces: Sequence[str] = (),
        sync: bool = False,
        include_restricted: bool = False,
        dry_run: bool = False,
        ray: str | None = None,
    ) -> list[Report]:
        """Add or update files' entries in one change, and report on each file.

        A file changes only what came from it, or from the sources that it `replaces`. With `sync`, such entries that it
        no longer has are removed. `include_restricted` gives every asker the entries that have an access list.
        A `dry_run` gives the same reports, and changes nothing. `ray` is the address of a Ray cluster to encode on.
        """
        if isinstance(paths, str | PathLike):
            raise InputError("import_files takes a list of files: kb.import_files([path]).")
        files = _read([Path(path) for path in paths], columns, include_restricted)
        replaced = checked_texts(replaces, "replaces")

        def planner() -> Plan:
            return plan_import(self._store, files, prefix=id_prefix, replaces=replaced, sync=sync)

        if dry_run:
            return writing.preview(self._store, planner, encoder)
        reports = self._apply(planner, encoder, locally if ray is None else on_ray(ray))
        with suppress(StoreError):  # The import stands, whatever becomes of the store now.
            self.answerer()  # Index now, so that the next question does not wait.
        return reports

    def remove(self, ids: Iterable[str], *, forget: bool = False) -> Report:
        """Remove entries. `forget` also erases their history, their vectors and all learning, for good."""
        named = checked_texts(ids, "ids")
        if not forget or not named:
            [report] = self._apply(lambda: edits.plan_remove(self._store, named), None)
        else:
            self._own_store()
            sources = {stored.source for stored in self._store.versions(named)}
            report = writing.forget(self._store, named, load_encoder(self._store.head().settings.encoder))
            self._follower.erase_cache()
            cache.release(cache.folder("files"), lambda owner: str(owner) in sources)
            cache.release(cache.folder("indexes"), lambda owner: not owner.exists())
        _tell([report])
        return report

    def undo(self) -> Change:
        """Reverse the latest change that is still in force, and return it."""
        return self._store.undo(after=self._undo_floor)

    def get(self, id: str) -> Entry | None:
        return next((stored.entry for stored in self._store.get([id]).values()), None)

    def entries(self, *, where: Filter | None = None) -> list[Entry]:
        """The entries whose metadata has every item of `where`, in the order in which they were first added."""
        entries = [stored.entry for stored in self._store.entries()]
        require_keys(where or {}, {key for entry in entries for key in entry.metadata})
        return [entry for entry in entries if not where or where.items() <= entry.metadata.items()]

    def export(self, path: FileName) -> int:
        """Write every entry to a file in the format that its suffix names, and return how many."""
        if Path(path).resolve() == self._store.database.path:
            raise InputError(f"{path} is the knowledge base itself. Export to another file.")
        written = formats.write_entries(Path(path), self.entries())
        for note in written.notes:
            _log.warning("%s", note)
        return written.count

    def copy(self, target: FileName, *, replace: bool = False) -> int:
        """Write everything, history and learning too, to another file or address, and return how many entries.

        Others may edit meanwhile: the copy is of one moment. Only `replace` overwrites a knowledge base.
        """
        return copying.copy(self._store.database, locate(target), replace=replace, progress=self._progress)

    def info(self) -> Info:
        with self._store.reading():
            settings, sources, changes = self._store.head().settings, self._store.sources(), self._store.log(10)
        encoder = None if settings.automatic and not settings.fingerprint else settings.encoder
        return Info(
            FORMAT,
            sum(sources.values()),
            encoder,
            settings.automatic,
            bool(settings.model),
            settings.promise,
            sources,
            changes,
        )

    def answerer(self) -> Answerer:
        """The index and models as they now stand, for the other jobs to search."""
        return self._follower.current().answerer

    def desk(self) -> Desk:
        """Editing for several people at once."""
        self._own_store()
        return Desk(self._store, self._follower)

    def _apply(self, planner: Callable[[], Plan], encoder: str | None, encode: Batches = locally) -> list[Report]:
        self._own_store()
        return writing.apply(self._store, planner, encoder, self._progress, encode)

    def _own_store(self) -> None:
        """A file's cached store must go on matching the file, so edits go to a copy."""
        if self._mirrors_a_file and isinstance(self._store.database, Sqlite):
            self._store.database.detach()
            self._mirrors_a_file = False


def _read(paths: Sequence[Path], columns: Columns, include_restricted: bool) -> list[tuple[Path, Reading]]:
    """Each different file's reading, by its full path. An empty one is refused: with `sync` it would remove all."""
    named = {Path(checked_text(str(path.resolve()), "The file's name")): path for path in paths}
    readings = formats.read_files(named.values(), columns, include_restricted=include_restricted)
    for path, reading in readings.items():
        if not (reading.entries or reading.withheld or reading.joined):
            first = "".join(f" Skipped {row.place}: {row.reason}." for row in reading.skipped[:1])
            raise InputError(
                f"{path}: no row holds an entry.{first} Add a question or an answer to it. Nothing was imported."
            )
    return list(zip(named, readings.values(), strict=True))


def _tell(reports: Sequence[Report]) -> None:
    for report in reports:
        for note in report.notes:
            _log.warning("%s", note)
        if report.skipped:
            _log.warning("Skipped %s.", edits.listed([f"{row.place}: {row.reason}" for row in report.skipped]))
