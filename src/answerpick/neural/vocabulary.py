"""A network's tokenizer and its first embeddings."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from answerpick.errors import InputError, ModelError
from answerpick.formats import wordvectors
from answerpick.neural.presets import Recipe
from answerpick.runtime import models as hub
from answerpick.runtime.convert import WEIGHTS
from answerpick.runtime.manifest import TOKENIZER
from answerpick.text.terms import HAS_HAN

_UNKNOWN = "[UNK]"
_MOST_WORDS, _MOST_TEXTS = 50_000, 200_000
_SAMPLE = 200


def base_encoder(recipe: Recipe, texts: Sequence[str]) -> str:
    """The encoder that lends its table, is fine-tuned, or mines negatives."""
    return hub.default_for(texts) if recipe.encoder == "auto" else hub.canonical(recipe.encoder)


def make_tokenizer(recipe: Recipe, texts: Sequence[str]) -> Tokenizer:
    kind = recipe.tokens
    if kind == "auto":
        chinese = np.mean([bool(HAS_HAN(text)) for text in _sample(texts)]) > 0.5
        kind = "character" if chinese else "piece" if recipe.embeddings == "encoder" else "word"
    if kind == "piece":
        tokenizer = _encoder_tokenizer(base_encoder(recipe, texts))
        tokenizer.post_processor = None
    else:
        tokenizer = Tokenizer(models.WordLevel({_UNKNOWN: 0}, _UNKNOWN))
        # As words too, Chinese is read by character: it has no spaces to cut at.
        normalizer = normalizers.BertNormalizer()
        splitter = (
            pre_tokenizers.BertPreTokenizer()
            if kind == "word"
            else pre_tokenizers.Split(Regex(r"\S"), "removed", invert=True)
        )
        counts = Counter(
            word
            for text in texts[:: len(texts) // _MOST_TEXTS + 1]
            for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(text))
        )
        words = [_UNKNOWN, *(word for word, _ in counts.most_common(_MOST_WORDS))]
        tokenizer.model = models.WordLevel({word: id for id, word in enumerate(words)}, _UNKNOWN)
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    cut(tokenizer, recipe)
    return tokenizer


def cut(tokenizer: Tokenizer, recipe: Recipe) -> None:
    tokenizer.enable_truncation(recipe.max_tokens, direction="left" if recipe.keep_end else "right")


def first_embeddings(recipe: Recipe, tokenizer: Tokenizer, texts: Sequence[str]) -> NDArray[np.float32]:
    """(tokens, size), with values of unit spread. A token that the source lacks starts at random."""
    vocabulary, size = tokenizer.get_vocab(), recipe.embedding_size
    table = np.random.default_rng(recipe.seed).standard_normal((max(vocabulary.values()) + 1, size), np.float32)
    if recipe.embeddings == "random":
        return table
    if recipe.embeddings == "encoder":
        vectors = _encoder_vectors(base_encoder(recipe, texts), vocabulary, size)
    else:
        vectors, found = wordvectors.read(Path(recipe.embeddings), vocabulary)
        if found != size:
            raise InputError(
                f"{recipe.embeddings} has vectors of size {found}, but embedding_size is {size}. "
                f"Add --set embedding_size={found}, or use another file."
            )
    known = np.array(list(vectors.values()))
    table[[vocabulary[word] for word in vectors]] = known / max(known.std(), 1e-6)
    return table


def _encoder_vectors(name: str, vocabulary: dict[str, int], size: int) -> dict[str, NDArray[np.float32]]:
    """Each token's vector in the encoder, or the mean of its pieces', along the table's main directions."""
    file = hub.source_folder(name) / WEIGHTS
    if not file.exists():
        raise ModelError(f"{name} has no {WEIGHTS} to take embeddings from. Use --set embeddings=random.")
    with safe_open(file, "np") as weights:
        key = next(key for key in weights.keys() if key.endswith("word_embeddings.weight"))  # noqa: SIM118
        table = weights.get_tensor(key).astype(np.float32)
    if size > table.shape[1]:
        raise InputError(f"embedding_size is {size}, but {name} has only {table.shape[1]}. Lower it.")
    tokenizer, words = _encoder_tokenizer(name), sorted(vocabulary)
    pieces = [
        [id] if (id := tokenizer.token_to_id(w)) is not None else tokenizer.encode(w, add_special_tokens=False).ids
        for w in words
    ]
    vectors = np.array([table[ids or [0]].mean(axis=0) for ids in pieces])
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -size:]
    return dict(zip(words, vectors @ axes, strict=True))


def _encoder_tokenizer(name: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(hub.source_folder(name) / TOKENIZER))
    tokenizer.no_padding()
    return tokenizer


def _sample(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: len(texts) // _SAMPLE + 1]
