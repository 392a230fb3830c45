"""A model's JSON files, which checking a recipe may read without loading any library."""

import json
from typing import Any

from cascade import CascadeError, models


def is_ctranslate2(name: str) -> bool:
    return "model_type" not in read_settings(name, "config.json") and bool(models.model_file(name, "model.bin"))


def read_settings(name: str, filename: str) -> dict[str, Any]:
    """One of a model's JSON files, or nothing if it has no such file."""
    path = models.model_file(name, filename)
    try:
        return dict(json.loads(path.read_bytes())) if path else {}
    except (ValueError, TypeError) as error:
        raise CascadeError(f"is not a model's settings: {error}", path) from error
