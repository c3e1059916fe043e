"""Writes the fixtures of the present formats: `python -m tests.stored.make`. Those already here are never changed."""

import gzip
import json
import shutil
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

from answerpick import Entry, KnowledgeBase, neural
from answerpick.formats import read_entries, read_examples
from answerpick.knowledge import writing
from answerpick.knowledge.edits import Plan
from answerpick.matching import saving
from answerpick.progress import silent
from answerpick.runtime import manifest
from answerpick.runtime.models import load_encoder
from answerpick.store import Store, Stored, schema
from tests.jobs import toys

HERE = Path(__file__).parent
FAQ, QUESTIONS = (HERE.parents[1] / "examples" / name for name in ("insurance-faq.csv", "insurance-questions.csv"))


def knowledge_base(folder: Path, scratch: Path) -> None:
    """A file's entries, an editor's changes, an undo, and last a learned model."""
    entries = read_entries(FAQ).entries[:12]
    examples = [example for example in read_examples(QUESTIONS) if set(example.ids) <= {entry.id for entry in entries}]
    store = Store(scratch / "faq.kb", create=True)
    # An import would record where this checkout is.
    imported = {entry.id: Stored(entry, f"/examples/{FAQ.name}", entry) for entry in entries}
    writing.apply(store, lambda: Plan(f"import of {FAQ.name}", dict(imported)), None, silent)
    with KnowledgeBase(store) as kb:
        first, second = entries[:2]
        kb.add(
            [
                replace(first, questions=[*first.questions, "An editor's phrasing"]),
                Entry("café", ["Is my café covered?"], "No."),
            ]
        )
        kb.remove([second.id])
        kb.undo()
        if not kb.learn(examples).adopted:
            raise SystemExit("The learned model was not adopted.")
        results = [kb.ask(example.question, top=1) for example in examples[::3]]
        expected = {
            "ids": [entry.id for entry in kb.entries()],
            "edited": kb.get(first.id).to_dict(),
            "answers": {r.question: r.hits[0].id for r in results if r.hits[0].confidence > 0.8},
        }
    folder.mkdir()
    (folder / "faq.kb.gz").write_bytes(gzip.compress((scratch / "faq.kb").read_bytes(), mtime=0))
    (folder / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")


def model_folder(folder: Path, scratch: Path) -> None:
    small = {"tokens": "word", "embeddings": "random", "embedding_size": 8, "hidden": 12, "filters": 16}
    neural.train("qacnn-2", FAQ, scratch / "model", examples=QUESTIONS, epochs=20, **small)
    needed_only_to_train = shutil.ignore_patterns("checkpoint*", "history*", "*.png", "*.html", "weights*")
    shutil.copytree(scratch / "model", folder, ignore=needed_only_to_train)
    texts = [example.question for example in read_examples(QUESTIONS)[:3]]
    vectors = load_encoder(str(folder.resolve())).questions(texts).astype(float).round(4).tolist()
    (folder / "expected.json").write_text(json.dumps(dict(zip(texts, vectors, strict=True))) + "\n", encoding="utf-8")


def learned_folders(folder: Path, scratch: Path) -> None:
    """What each other job's `learn` writes."""
    for job, data in toys.BY_JOB.items():
        if not job.learn(data(), scratch / job.__name__).adopted:
            raise SystemExit(f"The model of {job.__name__} was not adopted.")
    folder.mkdir()
    with tarfile.open(folder / "folders.tar.xz", "w:xz") as archive:
        archive.add(scratch, ".")


if __name__ == "__main__":
    kinds = {
        f"kb-{schema.FORMAT}": knowledge_base,
        f"model-{manifest.FORMAT}": model_folder,
        f"learned-{saving.FORMAT}": learned_folders,
    }
    for name, make in kinds.items():
        if not (HERE / name).exists():
            with tempfile.TemporaryDirectory() as scratch:
                make(HERE / name, Path(scratch))
