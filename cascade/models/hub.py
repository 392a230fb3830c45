"""A model's files, from a folder or from the Hugging Face hub.

The hub is asked only for files that are not on this machine. A name stays at the revision first used, and
`NAME@REVISION` names another: a commit, a tag or a branch.
"""

import errno
import json
import logging
import re
import socket
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from cascade.disk.files import atomic, digest, models_folder
from cascade.errors import CascadeError

log = logging.getLogger(__name__)

T = TypeVar("T")

_LARGE = 10_000_000  # bytes; a download of this size is announced
_SMALL_KINDS = (".json", ".txt", ".yaml", ".spm", ".model", ".jinja")  # not worth a request for their size
_SECRET_IN_ADDRESS = re.compile(r"//[^/#]*@|[?&](?!api-version=)|#[\w-]*(key|token|secret|password)=", re.IGNORECASE)
_large_downloads: ContextVar[list[Path]] = ContextVar("large_downloads")
_named: ContextVar[list[str]] = ContextVar("named")


class MissingModelError(CascadeError):
    """The hub answered that it has no such model, or will not serve it."""


class OfflineError(CascadeError):
    """The model is not here, and this machine has no network or was told not to use it."""


def is_address(name: str) -> bool:
    """Whether a name, such as `https://…` or `mine:large`, has no files and means something to a back end alone."""
    return bool(re.match(r"[A-Za-z][\w+.-]+:", name))


def revision(name: str) -> str:
    """The digest of a local model, or the commit of one from the hub."""
    if is_address(name):
        if _SECRET_IN_ADDRESS.search(name):  # a model's name goes into logs, run folders and reports
            raise CascadeError(
                "a model's address may hold no password, and no query but api-version: put the key in CASCADE_API_KEY"
            )
        return name
    if Path(name).exists():
        return digest(Path(name))
    if not (commit := _pinned_commit(name)):
        commit = _cached_commit(name) or _published_commit(name)
        _note(_pin(name), commit)
    _named.get([]).append(name)
    return commit


def is_here(name: str) -> bool:
    """Whether this machine has used or fetched the model before."""
    return Path(name).exists() or bool(_pinned_commit(name) or _cached_commit(name))


def home(name: str) -> Path:
    """Where a model's conversions are kept."""
    return models_folder() / ("local" if Path(name).exists() else _repository(name).replace("/", "--"))


def model_file(name: str, filename: str) -> Path | None:
    """One file of a model, or None if the model has no such file."""
    _announce(name, [filename])
    return _download(name, filename)


def has_file(name: str, filename: str) -> bool:
    """Whether a model has a file. It is not downloaded."""
    if _on_disk(name, filename):
        return True
    if _is_absent(name, filename):
        return False
    return _marker(name, "present", filename).exists() or _published_size(name, filename) is not None


def fetch(name: str, required: Iterable[str], optional: Iterable[str] = ()) -> Path:
    """A folder that holds these files of a model."""
    folder, required, optional = Path(name), list(required), list(optional)
    _announce(name, required + optional)
    for filename in optional:
        _download(name, filename)
    for filename in required:
        if not (path := _download(name, filename)):
            raise lacks(name, filename)
        folder = path.parents[filename.count("/")]
    return folder


def lacks(name: str, filename: str) -> CascadeError:
    if not Path(name).exists() and told_to_stay_offline():
        return OfflineError(f"model '{name}' has no {filename} on this machine, and HF_HUB_OFFLINE is set")
    return CascadeError(f"model '{name}' has no {filename}")


def settings(name: str, filename: str) -> dict[str, Any]:
    """One of a model's JSON files, or nothing if it has no such file."""
    return read_json(path, dict[str, Any]) if (path := model_file(name, filename)) else {}


def read_json(path: Path, type: type[T]) -> T:
    """A JSON file in a model's folder."""
    try:
        # Python's parser comes first because configurations written by it hold NaN and Infinity.
        return msgspec.convert(json.loads(path.read_bytes()), type, str_keys=True)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise CascadeError(f"is not a model's settings: {getattr(error, 'strerror', None) or error}", path) from error


def size_to_download(name: str, filenames: Iterable[str]) -> int:
    """The bytes of these files that are not on this machine yet, small ones aside."""
    missing = [f for f in filenames if not (f.endswith(_SMALL_KINDS) or _on_disk(name, f) or _is_absent(name, f))]
    return sum(_published_size(name, filename) or 0 for filename in missing)


def amount(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def large_downloads() -> AbstractContextManager[list[Path]]:
    """Gathers the large files that this thread downloads meanwhile."""
    return _gathered(_large_downloads)


def named_models() -> AbstractContextManager[list[str]]:
    """Gathers the models from the hub that this thread looks at meanwhile."""
    return _gathered(_named)


@contextmanager
def _gathered(variable: ContextVar[list[T]]) -> Iterator[list[T]]:
    token = variable.set([])
    try:
        yield variable.get()
    finally:
        variable.reset(token)


def _repository(name: str) -> str:
    return name.partition("@")[0]


def _reference(name: str) -> str:
    return name.partition("@")[2] or "main"


def _pin(name: str) -> Path:
    reference = _reference(name)
    return home(name) / ("revision" if reference == "main" else f"revision@{quote(reference, safe='')}")


def _pinned_commit(name: str) -> str:
    return _pin(name).read_text() if _pin(name).exists() else ""


def _cached_commit(name: str) -> str:
    """As the hub's client left it, which need not have been at Cascade's request."""
    cache, reference = _hub_cache(name), _reference(name)
    if re.fullmatch(r"[0-9a-f]{7,40}", reference):
        return next((snapshot.name for snapshot in cache.glob(f"snapshots/{reference}*")), "")
    return path.read_text().strip() if (path := cache / "refs" / reference).is_file() else ""


def _published_commit(name: str) -> str:
    repository, _, reference = name.partition("@")
    if name.startswith((".", "/", "~")) or repository.count("/") > 1:
        raise MissingModelError(f"model '{name}' does not exist")
    from huggingface_hub import HfApi

    try:
        return str(HfApi().model_info(repository, revision=reference or None, timeout=30).sha)
    except Exception as error:
        raise _hub_error(name, error) from error


def _hub_cache(name: str) -> Path:
    """Looking there directly spares every run the import of the hub's client."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{_repository(name).replace('/', '--')}"


def told_to_stay_offline() -> bool:
    from huggingface_hub import constants

    return bool(constants.HF_HUB_OFFLINE)


def _on_disk(name: str, filename: str) -> Path | None:
    if is_address(name):
        return None
    folder = Path(name) if Path(name).exists() else _hub_cache(name) / "snapshots" / revision(name)
    return folder / filename if (folder / filename).exists() else None


def _is_absent(name: str, filename: str) -> bool:
    """Whether a file that is not on disk is known not to exist. Offline, what is here counts as the whole model."""
    if is_address(name) or Path(name).exists():
        return True
    if _marker(name, "present", filename).exists():
        return False
    noted_by_client = _hub_cache(name) / ".no_exist" / revision(name) / filename
    return told_to_stay_offline() or noted_by_client.exists() or _marker(name, "absent", filename).exists()


def _marker(name: str, answer: str, filename: str) -> Path:
    return home(name) / f"{revision(name)[:12]}-{answer}" / filename


def _note(path: Path, text: str = "") -> None:
    """Keep one of the hub's answers. A models folder that is read-only does without."""
    with suppress(OSError, CascadeError), atomic(path) as partial:
        partial.write_text(text)


def _published_size(name: str, filename: str) -> int | None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    with _unless_absent(name, filename):
        size = get_hf_file_metadata(hf_hub_url(_repository(name), filename, revision=revision(name))).size
        _note(_marker(name, "present", filename))
        return size or 0
    return None


def _announce(name: str, filenames: list[str]) -> None:
    if (size := size_to_download(name, filenames)) >= _LARGE:
        log.info("Downloading %s (%s), once", name, amount(size))


def _download(name: str, filename: str) -> Path | None:
    if (path := _on_disk(name, filename)) or _is_absent(name, filename):
        return path
    from huggingface_hub import hf_hub_download

    with _unless_absent(name, filename):
        path = Path(hf_hub_download(_repository(name), filename, revision=revision(name)))
        if path.stat().st_size >= _LARGE:
            _large_downloads.get([]).append(path)
    return path


@contextmanager
def _unless_absent(name: str, filename: str) -> Iterator[None]:
    """Around a request for a file: notes that there is none, and words any other fault."""
    try:
        yield
    except Exception as error:
        if _status(error) != 404:
            raise _hub_error(name, error) from error
        _note(_marker(name, "absent", filename))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _status(error: Exception) -> int | None:
    """The HTTP status behind an error, however the hub's client wrapped it."""
    statuses = (getattr(getattr(cause, "response", None), "status_code", None) for cause in _causes(error))
    return next(filter(None, statuses), None)


def _has_no_network(error: BaseException) -> bool:
    return isinstance(error, socket.gaierror) or getattr(error, "errno", None) == errno.ENETUNREACH


def _hub_error(name: str, error: Exception) -> CascadeError:
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RevisionNotFoundError

    if any(isinstance(cause, GatedRepoError) for cause in _causes(error)):
        return MissingModelError(
            f"model '{name}' is gated: accept its terms at https://huggingface.co/{_repository(name)}, "
            "then log in with `hf auth login` or set HF_TOKEN"
        )
    if isinstance(error, RevisionNotFoundError):
        return MissingModelError(f"model '{_repository(name)}' has no revision '{_reference(name)}'")
    if isinstance(error, HFValidationError) or _status(error) in (401, 403, 404):
        return MissingModelError(f"model '{name}' is neither a folder nor available on the Hugging Face hub")
    if told_to_stay_offline():
        return OfflineError(f"model '{name}' is not on this machine, and HF_HUB_OFFLINE is set")
    if any(map(_has_no_network, _causes(error))):
        advice = "; if you fetched it yourself, set HF_HUB_OFFLINE=1" if is_here(name) else ""
        return OfflineError(f"cannot download model '{name}': this machine does not reach the hub{advice}")
    return CascadeError(f"cannot download model '{name}': {(str(error) or type(error).__name__).splitlines()[0]}")
