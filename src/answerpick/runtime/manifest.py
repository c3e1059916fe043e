"""The manifest that makes a folder a model folder: what the files in it are and how to run them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors.numpy import load_file

from answerpick.errors import ModelError

FORMAT = 1
MANIFEST = "answerpick.json"
GRAPH = "model.onnx"
PASSAGE_GRAPH = "passages.onnx"
THREAD_GRAPH = "thread.onnx"
FACTS = "facts.safetensors"
TOKENIZER = "tokenizer.json"
PIECES = "sentencepiece.bpe.model"


@dataclass(frozen=True, slots=True)
class Manifest:
    """`fingerprint` changes whenever outputs could. `unrelated` is the usual cosine of two unrelated texts.

    `latin_only` marks a model that cannot read other alphabets; `optimised`, a graph to be run as it stands;
    `two_sided`, a second graph for passages; `by_l1`, vectors that were trained to be compared by L1 distance;
    `keep_end`, that a long text loses its start. For a network trained on conversations, `slope` times the cosine plus
    `offset` is the log odds that a reply fits.
    """

    contract: str
    fingerprint: str
    max_tokens: int
    pooling: str = "mean"
    lower_case: bool = False
    question_prefix: str = ""
    passage_prefix: str = ""
    unrelated: float = 0.0
    latin_only: bool = False
    optimised: bool = False
    two_sided: bool = False
    by_l1: bool = False
    keep_end: bool = False
    slope: float = 0.0
    offset: float = 0.0

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path, *contracts: str) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            raise ModelError(f"{folder} is not a model folder. Name one that learn or train wrote.")
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            if fields.pop("format") > FORMAT:
                raise ModelError(f"{folder} was written by a newer answerpick. Upgrade answerpick to use it.")
            if fields["contract"] not in contracts:
                needed = " or ".join(contracts)
                raise ModelError(
                    f"That model is a kind of {fields['contract']}, where {needed} is needed. Name another."
                )
            return cls(**fields)
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise damaged(folder, error) from error


def trained_on(folder: Path) -> frozenset[int]:
    """The wording keys of the texts that `train` fitted the folder's network on."""
    return frozenset(load_file(folder / FACTS)["trained_on"].tolist() if (folder / FACTS).exists() else ())


def damaged(folder: Path, error: Exception) -> ModelError:
    """The error for a model folder whose files cannot be read."""
    cause = (str(error).splitlines() or [type(error).__name__])[0]
    return ModelError(f"The model in {folder} is damaged ({cause}). Delete that folder, then fetch or make it again.")
