"""Finds models by name or folder, downloads what is missing, and converts each once.

The hub is asked only for files that are not on this machine. A name stays at the revision first used.
"""

import json
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cascade.errors import CascadeError, require_extra
from cascade.files import atomic, digest, models_folder

if TYPE_CHECKING:
    from numpy.typing import NDArray

log = logging.getLogger(__name__)


class MissingModelError(CascadeError):
    """The hub answered that it has no such model, or will not serve it."""


def revision(name: str) -> str:
    """The digest of a local model, or the commit of one from the hub."""
    if Path(name).exists():
        return digest(Path(name))
    pin = _home(name) / "revision"
    if not pin.exists():
        commit = _commit(name)
        with atomic(pin) as partial:
            partial.write_text(commit)
    return pin.read_text()


def available(name: str) -> bool:
    """Whether a model is here or on the hub. A hub that cannot be reached is an error."""
    try:
        return bool(revision(name))
    except MissingModelError:
        return False


def model_file(name: str, filename: str) -> Path | None:
    """One file of a model, or None if the model has no such file."""
    if Path(name).exists():
        return path if (path := Path(name) / filename).exists() else None
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    commit = revision(name)
    if cached := try_to_load_from_cache(name, filename, revision=commit):
        return Path(cached) if isinstance(cached, str) else None
    absent = _home(name) / f"{commit[:12]}-absent" / filename
    if absent.exists():
        return None
    try:
        return Path(hf_hub_download(name, filename, revision=commit))
    except Exception as error:
        if _status(error) != 404:
            raise _hub_error(name, error) from error
    with atomic(absent) as partial:
        partial.touch()
    return None


def fetch(name: str, required: Iterable[str], optional: Iterable[str] = ()) -> Path:
    """A folder that holds these files of a model."""
    folder = Path(name)
    for filename in optional:
        model_file(name, filename)
    for filename in required:
        if not (path := model_file(name, filename)):
            raise CascadeError(f"model '{name}' has no {filename}")
        folder = path.parents[filename.count("/")]
    return folder


def settings(name: str, filename: str) -> dict[str, Any]:
    """One of a model's JSON files, or nothing if it has no such file."""
    path = model_file(name, filename)
    try:
        return dict(json.loads(path.read_bytes())) if path else {}
    except (ValueError, TypeError) as error:
        raise CascadeError(f"is not a model's settings: {error}", path) from error


def checkpoint(name: str) -> Path:
    """A folder from which transformers loads a model and its tokenizer, without asking the hub."""
    tokenizer = (
        "tokenizer.json tokenizer_config.json special_tokens_map.json added_tokens.json vocab.json vocab.txt "
        "merges.txt normalizer.json spiece.model source.spm target.spm sentencepiece.bpe.model"
    )
    optional = ["generation_config.json", "preprocessor_config.json", *tokenizer.split()]
    return fetch(name, ["config.json", *(_weight_files(name) or ["pytorch_model.bin"])], optional)


def weights(name: str) -> dict[str, "NDArray[Any]"]:
    """A model's tensors, read without PyTorch."""
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
    from safetensors.numpy import load_file

    files = _weight_files(name) or ["model.safetensors"]
    folder = fetch(name, files)
    return {key: tensor for file in files for key, tensor in load_file(folder / file).items()}


def converted(name: str, variant: str, convert: Callable[[Path], None]) -> Path:
    """The folder that `convert` fills for this model. It runs once, even when several runs start together.

    `variant` names the conversion; give it a new name when its output changes.
    """
    folder = _home(name) / f"{revision(name)[:12]}-{variant}"
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                log.info("Preparing %s, once", name)
                with atomic(folder) as partial:
                    partial.mkdir()
                    convert(partial)
    return folder


def convert_with_transformers(name: str, folder: Path, quantization: str = "int8") -> None:
    """Fill a folder through CTranslate2's own converter, for checkpoints that Cascade cannot read by itself."""
    require_extra("train", f"converting '{name}'")
    from ctranslate2.converters import TransformersConverter

    try:
        TransformersConverter(str(checkpoint(name))).convert(str(folder), quantization=quantization, force=True)
    except (ValueError, OSError) as error:
        raise CascadeError(f"cannot convert '{name}': {str(error).splitlines()[0]}") from error


def _weight_files(name: str) -> list[str]:
    if model_file(name, "model.safetensors"):
        return ["model.safetensors"]
    return sorted(set(settings(name, "model.safetensors.index.json").get("weight_map", {}).values()))


def _home(name: str) -> Path:
    return models_folder() / ("local" if Path(name).exists() else name.replace("/", "--"))


def _commit(name: str) -> str:
    if name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise MissingModelError(f"model '{name}' does not exist")
    from huggingface_hub import HfApi, constants

    cached = Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}" / "refs" / "main"
    if cached.exists():
        return cached.read_text().strip()
    try:
        return str(HfApi().model_info(name, timeout=30).sha)
    except Exception as error:
        raise _hub_error(name, error) from error


def _status(error: BaseException | None) -> int | None:
    """The HTTP status behind an error, however the hub's client wrapped it."""
    if error is None:
        return None
    return getattr(getattr(error, "response", None), "status_code", None) or _status(error.__cause__)


def _hub_error(name: str, error: Exception) -> CascadeError:
    if _status(error) in (401, 403, 404) or type(error).__name__ == "HFValidationError":
        return MissingModelError(f"model '{name}' is neither a folder nor available on the Hugging Face hub")
    return CascadeError(f"cannot download model '{name}': {(str(error) or type(error).__name__).splitlines()[0]}")
