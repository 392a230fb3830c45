"""The model that recognises each language when none is named."""

from cascade import Model
from cascade.models.devices import onnx_device, pick_device

WHISPER = Model("openai/whisper-small")


def default_model(language: str | None, task: str = "transcribe", device: str = "cpu") -> Model:
    """Parakeet for its languages. But where only Whisper can use a GPU, Whisper is much the faster."""
    from . import parakeet  # whose stage is a subclass of the one that asks here

    suited = task == "transcribe" and language in parakeet.LANGUAGES
    return parakeet.DEFAULT if suited and onnx_device(device) == pick_device(device) else WHISPER
