"""Fitted parts as safetensors: named arrays and JSON, never a pickle."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from answerpick.errors import ModelError

FORMAT = 1
# Large tables lose nothing that matters at half precision.
_LARGE = 100_000


def dump(parts: Mapping[str, Any], settings: Mapping[str, Any]) -> bytes:
    """`parts` are dataclasses whose fields are all arrays, or None."""
    arrays = {"settings": np.frombuffer(json.dumps({"format": FORMAT, **settings}).encode(), np.uint8)}
    for name, part in parts.items():
        for field in fields(part) if part else ():
            array = np.ascontiguousarray(getattr(part, field.name))
            halve = array.dtype.kind == "f" and array.size > _LARGE
            arrays[f"{name}.{field.name}"] = array.astype(np.float16) if halve else array
    return save(arrays)


def restore(body: bytes, kinds: Mapping[str, type]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parts, None for those that were, and the settings."""
    try:
        arrays = {name: a.astype(np.float32) if a.dtype == np.float16 else a for name, a in load(body).items()}
        settings = json.loads(arrays["settings"].tobytes())
        if settings.pop("format") > FORMAT:
            raise ModelError("The learned model is from a newer answerpick. Upgrade answerpick to use it.")
        saved = {name.partition(".")[0] for name in arrays}
        return {
            name: kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind))) if name in saved else None
            for name, kind in kinds.items()
        }, settings
    except (SafetensorError, KeyError, ValueError) as error:
        raise ModelError("The learned model is damaged. Undo the learning, or restore a backup.") from error
