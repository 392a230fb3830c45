"""What a Hugging Face Whisper checkpoint holds."""

from itertools import product

import numpy as np

from cascade import CascadeError, models

from ...runtime.graph import Array


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.name = name
        config = models.settings(name, "config.json")
        self.width: int = config["d_model"]
        self.heads: int = config["decoder_attention_heads"]
        self.encoder_layers: int = config["encoder_layers"]
        self.decoder_layers: int = config["decoder_layers"]
        self.tokens: int = config["vocab_size"]
        self.bands: int = config["num_mel_bins"]
        generation = config | models.settings(name, "generation_config.json")
        self.suppressed: list[int] = generation.get("suppress_tokens") or []
        # Distilled models can inherit a list that names layers they lack. Without one, the upper layers' heads serve.
        listed = [
            (layer, head) for layer, head in generation.get("alignment_heads") or () if layer < self.decoder_layers
        ]
        upper = range(self.decoder_layers // 2, self.decoder_layers)
        self.alignment_heads = listed or list(product(upper, range(self.heads)))

    def weights(self) -> "Weights":
        return Weights(self.name)


class Weights:
    """A checkpoint's tensors in float32, by the name of their layer."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._tensors = {name.removeprefix("model."): tensor for name, tensor in models.weights(model).items()}
        self._tensors.setdefault("proj_out.weight", self.matrix("decoder.embed_tokens"))

    def matrix(self, name: str) -> Array:
        if f"{name}.weight" not in self._tensors:
            raise CascadeError(f"model '{self._model}' has no weights for {name}")
        return self._tensors[f"{name}.weight"].astype(np.float32, copy=False)

    def layer(self, name: str) -> tuple[Array, Array]:
        """A weight and its bias, which is zero for the key projections."""
        weight = self.matrix(name)
        return weight, self._tensors.get(f"{name}.bias", np.zeros(len(weight))).astype(np.float32)
