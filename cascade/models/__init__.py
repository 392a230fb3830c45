"""Finds models by name or folder, downloads what is missing, and converts each once."""

from cascade.models.checkpoints import checkpoint, has_weights, tensors, weight_files, weights
from cascade.models.conversion import converted
from cascade.models.downloads import planned_downloads
from cascade.models.hub import (
    MissingModelError,
    OfflineError,
    amount,
    fetch,
    has_file,
    home,
    is_address,
    is_here,
    model_file,
    read_json,
    revision,
    settings,
)
from cascade.models.pickled import read_pickled

__all__ = [
    "MissingModelError",
    "OfflineError",
    "amount",
    "checkpoint",
    "converted",
    "fetch",
    "has_file",
    "has_weights",
    "home",
    "is_address",
    "is_here",
    "model_file",
    "planned_downloads",
    "read_json",
    "read_pickled",
    "revision",
    "settings",
    "tensors",
    "weight_files",
    "weights",
]
