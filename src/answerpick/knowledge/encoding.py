"""Chooses a knowledge base's encoder, and encodes only the rows whose vectors the store lacks."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from answerpick.progress import Progress
from answerpick.records import Entry
from answerpick.runtime import models
from answerpick.runtime.encoder import Encoder
from answerpick.search import rows as row_vectors
from answerpick.search.rows import Row
from answerpick.search.vectors import Bytes
from answerpick.store import Settings, Store
from answerpick.text.language import is_english, language_of

AUTOMATIC = "auto"
# An interruption loses at most one batch: a few seconds of work.
_BATCH = 512


def choose_encoder(store: Store, settings: Settings, requested: str | None, added: Sequence[Entry]) -> Settings:
    """The settings after `added` joins the store. An automatic choice can move to multilingual, and then stays."""
    if requested is not None and requested != AUTOMATIC:
        return replace(settings, encoder=models.canonical(requested), automatic=False)
    if requested == AUTOMATIC and not settings.automatic:
        settings = replace(settings, encoder=models.NO_ENCODER, automatic=True)
    if not settings.automatic or settings.encoder == models.MULTILINGUAL:
        return settings
    counts = Counter(map(language_of, added))
    if settings.encoder == models.ENGLISH and is_english(counts):
        return settings
    counts.update(store.languages())
    counts.subtract(language_of(stored.entry) for stored in store.get([entry.id for entry in added]).values())
    if not counts.total():
        return settings
    return replace(settings, encoder=models.ENGLISH if is_english(counts) else models.MULTILINGUAL)


Batches = Callable[[Encoder, Iterable[Sequence[Row]]], Iterator[list[Bytes]]]
"""Gives each batch's vectors, in order."""


def locally(encoder: Encoder, batches: Iterable[Sequence[Row]]) -> Iterator[list[Bytes]]:
    return (row_vectors.encode(batch, encoder) for batch in batches)


def vectors_for(store: Store, encoder: Encoder, rows: Sequence[Row], progress: Progress) -> Bytes:
    """The rows' vectors, encoding any that are missing. Nothing is written."""
    digests = [row.digest() for row in rows]
    found = store.vectors(encoder.fingerprint, digests)
    missing = {digest: row for digest, row in zip(digests, rows, strict=True) if digest not in found}
    for vectors in _encoded(encoder, missing, progress, locally):
        found |= vectors
    return row_vectors.stack([found[digest] for digest in digests])


def encode_missing(
    store: Store, encoder: Encoder, rows: Sequence[Row], progress: Progress, encode: Batches = locally
) -> dict[bytes, bytes]:
    """Encode and store in batches. The last batch is returned unstored, to go in the caller's transaction."""
    missing = {row.digest(): row for row in rows}
    for digest in store.has_vectors(encoder.fingerprint, sorted(missing)):
        del missing[digest]
    last: dict[bytes, bytes] = {}
    for number, last in enumerate(_encoded(encoder, missing, progress, encode), 1):
        if number * _BATCH < len(missing):
            store.put_vectors(encoder.fingerprint, last)
    return last


def _encoded(
    encoder: Encoder, rows: dict[bytes, Row], progress: Progress, encode: Batches
) -> Iterator[dict[bytes, bytes]]:
    if not rows:
        return
    digests, starts = list(rows), range(0, len(rows), _BATCH)
    progress("Encoding", 0, len(rows))
    batches = ([rows[digest] for digest in digests[start : start + _BATCH]] for start in starts)
    for start, vectors in zip(starts, encode(encoder, batches), strict=True):
        yield {digest: v.tobytes() for digest, v in zip(digests[start : start + _BATCH], vectors, strict=True)}
        progress("Encoding", start + len(vectors), len(rows))
