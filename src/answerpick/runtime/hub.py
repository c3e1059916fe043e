"""Downloads a model's files from the Hugging Face hub. Nothing else in the package uses the network."""

from functools import cache
from pathlib import Path

from answerpick.errors import ModelError
from answerpick.runtime.convert import OWN_GRAPH, WEIGHTS, has_bert_weights
from answerpick.runtime.manifest import PIECES, TOKENIZER

_SETTINGS = [
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "tokenizer_config.json",
    "*_Pooling/config.json",
]


@cache
def fetch(repository: str, revision: str) -> Path:
    """The local folder of the model's settings, tokenizer and the one form of its weights that will be used."""
    if Path(repository).is_absolute():
        raise ModelError(f"There is no model folder {repository}. Put it back, or name another with --encoder.")
    folder = _download(repository, revision, [*_SETTINGS, TOKENIZER, PIECES, WEIGHTS])
    return folder if has_bert_weights(folder) else _download(repository, revision, [OWN_GRAPH, f"{OWN_GRAPH}_data"])


def _download(repository: str, revision: str, files: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=files))
    except Exception as error:  # The client passes on its HTTP library's errors beside its own.
        raise ModelError(
            f"The model {repository} is not on this machine and could not be fetched from huggingface.co "
            f"({type(error).__name__}). Check the name and run `answerpick download` with a network, give a local "
            "folder with --encoder DIR, or search on words alone with --encoder none."
        ) from error
