"""Low-rank adapters (Hu et al., 2022): two thin matrices for each linear layer, whose product is added to its weight.

An adapter's folder borrows its weights and tokenizer from a base model. The two are merged on conversion.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from cascade import models
from cascade.errors import CascadeError

if TYPE_CHECKING:
    from ...runtime.graph import Array

SETTINGS = "adapter.json"
MATRICES = "adapter.safetensors"  # LAYER.down is rank by inputs, and LAYER.up is outputs by rank


class Adapter(msgspec.Struct):
    base: str  # a name on the hub, or an absolute path
    revision: str
    rank: int

    @classmethod
    def on(cls, base: str, rank: int) -> Self:
        name = Path(base).resolve() if Path(base).exists() else base.partition("@")[0]
        return cls(str(name), models.revision(base), rank)

    @classmethod
    def read(cls, name: str) -> Self | None:
        """None for a model that is no adapter."""
        path = models.model_file(name, SETTINGS)
        return models.read_json(path, cls) if path else None

    def checkpoint(self) -> str:
        """The base model, as it was in training. On other weights the adapter would write nonsense."""
        if not Path(self.base).is_absolute():
            return f"{self.base}@{self.revision}"
        if not Path(self.base).exists() or models.revision(self.base) != self.revision:
            raise CascadeError(f"the adapter's base model '{self.base}' has changed or gone; {SETTINGS} names it")
        return self.base


def matrices(name: str) -> dict[str, "Array"]:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    path = models.fetch(name, [MATRICES]) / MATRICES
    try:
        return {key: matrix.astype("float32") for key, matrix in load_file(path).items()}
    except SafetensorError as error:
        raise CascadeError(f"is damaged: {error}", path) from error


def base_of(name: str) -> str:
    """The checkpoint that has a model's tokenizer: an adapter's base, or else the model itself."""
    return adapter.checkpoint() if (adapter := Adapter.read(name)) else name


def has_weights(name: str) -> bool:
    """As `models.has_weights`, for a checkpoint or an adapter."""
    return models.has_weights(name) or models.has_file(name, SETTINGS)


def weights(name: str) -> dict[str, "Array"]:
    """As `models.weights`, for a checkpoint or an adapter."""
    if models.has_weights(name) or not (adapter := Adapter.read(name)):
        return models.weights(name)
    merged, own = models.weights(adapter.checkpoint()), matrices(name)
    for layer in {key.rpartition(".")[0] for key in own}:
        merged[f"{layer}.weight"] = (
            merged[f"{layer}.weight"].astype("float32") + own[f"{layer}.up"] @ own[f"{layer}.down"]
        )
    return merged
