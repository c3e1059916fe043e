"""Reads what a recipe's job trains on."""

from pathlib import Path

from answerpick import formats
from answerpick.errors import InputError
from answerpick.formats import flattened, insuranceqa
from answerpick.formats.conversations import holds_conversations, read_conversations
from answerpick.formats.pairs import read_pairs
from answerpick.formats.threads import read_threads
from answerpick.neural.data import Corpus, Data, Pairs, Threads
from answerpick.neural.presets import Recipe
from answerpick.neural.vocabulary import base_encoder
from answerpick.progress import Progress
from answerpick.runtime.models import required_encoder
from answerpick.search.mining import with_negatives
from answerpick.store import Store


def load(recipe: Recipe, path: Path, examples: Path | None, valid: Path | None, progress: Progress) -> Data:
    """With no `valid` file, some of the data is set aside."""
    is_talk = recipe.job == "selection" and holds_conversations(path)
    if examples and (recipe.job != "selection" or is_talk):
        raise InputError("--examples are questions for a file of entries. This data carries its own labels.")
    if recipe.job == "threads":
        return Threads.of(read_threads(path), read_threads(valid) if valid else (), recipe.seed)
    if recipe.job == "pairs":
        pairs = read_pairs(path)
        if recipe.difficulty != "none":
            encoder = required_encoder(base_encoder(recipe, [pair.a for pair in pairs]))
            pairs = with_negatives(pairs, recipe.difficulty, encoder, recipe.seed, progress)
        return Pairs.of(pairs, read_pairs(valid) if valid else (), recipe.seed)
    if is_talk:
        kept = read_conversations(valid) if valid else ()
        return Corpus.of_conversations(read_conversations(path), kept, recipe.seed, with_wrong=recipe.loss == "binary")
    return load_corpus(path, examples, recipe.seed, valid)


def load_corpus(path: Path, examples: Path | None = None, seed: int = 0, valid: Path | None = None) -> Corpus:
    """From an InsuranceQA folder, its flattened form, a file of entries or a knowledge base, and any examples."""
    labelled, kept = (formats.read_examples(file) if file else [] for file in (examples, valid))
    if flattened.holds_pairs(path):
        entries, own = flattened.read(path)
        labelled += own
    elif formats.is_readable(path):
        entries = list(formats.read_entries(path).entries)
        if path.is_dir():
            labelled += insuranceqa.read_split(path, "train")
            kept = kept or insuranceqa.read_split(path, "valid") or insuranceqa.read_split(path, "dev")
    else:
        store = Store(path, create=False)
        entries = [stored.entry for stored in store.entries()]
        store.database.close()
    return Corpus.of(entries, labelled, kept, seed)
