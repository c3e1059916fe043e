"""Finds a model by hub name or folder, and prepares it once. Later uses touch only the cache."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from answerpick import cache
from answerpick.errors import InputError
from answerpick.records import Entry
from answerpick.runtime.encoder import Encoder, FolderEncoder
from answerpick.runtime.manifest import MANIFEST
from answerpick.runtime.pairs import FolderPairScorer, PairScorer
from answerpick.text.language import is_english, language_of

T = TypeVar("T")

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_ENCODER = "none"

_REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
# Raise this when preparing a model changes its outputs.
RECIPE = 1
_SAMPLE, _SAMPLE_LENGTH = 400, 400


def canonical(name: str) -> str:
    """The name to record: a folder by its absolute path, so that it is found from anywhere."""
    return str(Path(name).resolve()) if name != NO_ENCODER and Path(name).is_dir() else name


def default_for(texts: Sequence[str]) -> str:
    """The default encoder for the language of a sample of these texts."""
    sample = [text[:_SAMPLE_LENGTH] for text in texts[:: len(texts) // _SAMPLE + 1] if text[:_SAMPLE_LENGTH].strip()]
    return ENGLISH if is_english(Counter(language_of(Entry("", (), text)) for text in sample)) else MULTILINGUAL


def required_encoder(name: str) -> Encoder:
    """The encoder for a canonical name, where words alone will not do."""
    if name == NO_ENCODER:
        raise InputError("This needs an encoder: a model folder or a hub name, not none.")
    return _loaded(FolderEncoder, name)


def load_encoder(name: str) -> Encoder | None:
    """The encoder for a canonical name; None for "none"."""
    return None if name == NO_ENCODER else required_encoder(name)


def load_pair_scorer(name: str) -> PairScorer:
    """The cross-encoder for a canonical name."""
    return _loaded(FolderPairScorer, name)


def model_folder(name: str) -> Path:
    """The model folder for a canonical name, fetched and converted if the cache lacks it."""
    source = Path(name)
    if _is_local(name) and (source / MANIFEST).exists():
        return source
    files = (file for file in source.rglob("*") if file.is_file())
    version = cache.stamp(*sorted(files)) if _is_local(name) else _on_hub(name)[1]
    folder = cache.folder("models", cache.key(name, version, RECIPE))
    if not folder.is_dir():
        from answerpick.runtime import convert

        original = source_folder(name)
        with cache.building(folder) as scratch:
            convert.convert(name, original, scratch, RECIPE)
    return folder


def source_folder(name: str) -> Path:
    """A model's files as its makers published them."""
    from answerpick.runtime import hub

    return Path(name) if _is_local(name) else hub.fetch(*_on_hub(name))


def _is_local(name: str) -> bool:
    return Path(name).is_absolute() and Path(name).is_dir()


def _on_hub(name: str) -> tuple[str, str]:
    repository, _, revision = name.partition("@")
    return repository, revision or _REVISIONS.get(repository, "main")


@lru_cache(maxsize=4)
def _shared(kind: Callable[[Path], T], folder: Path, _version: str) -> T:
    return kind(folder)


def _loaded(kind: Callable[[Path], T], name: str) -> T:
    folder = model_folder(name)
    model: T = _shared(kind, folder, cache.stamp(*folder.glob(MANIFEST)))
    return model
