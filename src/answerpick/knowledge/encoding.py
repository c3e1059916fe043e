"""Chooses a knowledge base's encoder, and encodes only the rows whose vectors the store lacks."""

from collections import Counter
from collections.abc import Sequence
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


def vectors_for(store: Store, encoder: Encoder, rows: Sequence[Row], progress: Progress) -> Bytes:
    """The rows' vectors, encoding any that are missing. Nothing is written."""
    digests = [row.digest() for row in rows]
    found = store.vectors(encoder.fingerprint, digests)
    found |= _encode(encoder, rows, found, progress, None)
    return row_vectors.stack([found[digest] for digest in digests])


def encode_missing(store: Store, encoder: Encoder, rows: Sequence[Row], progress: Progress) -> dict[bytes, bytes]:
    """Encode and store in batches. The last batch is returned unstored, to go in the caller's transaction."""
    found = store.vectors(encoder.fingerprint, [row.digest() for row in rows])
    return _encode(encoder, rows, found, progress, store)


def _encode(
    encoder: Encoder, rows: Sequence[Row], found: dict[bytes, bytes], progress: Progress, store: Store | None
) -> dict[bytes, bytes]:
    missing = [row for row in dict.fromkeys(rows) if row.digest() not in found]
    vectors: dict[bytes, bytes] = {}
    for start in range(0, len(missing), _BATCH):
        if store and vectors:
            store.put_vectors(encoder.fingerprint, vectors)
            vectors = {}
        progress("Encoding", start, len(missing))
        batch = missing[start : start + _BATCH]
        for row, vector in zip(batch, row_vectors.encode(batch, encoder), strict=True):
            vectors[row.digest()] = vector.tobytes()
    if missing:
        progress("Encoding", len(missing), len(missing))
    return vectors
