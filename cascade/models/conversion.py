"""Converts each model once, keeps the result while it is used, and notices when it is damaged."""

import errno
import hashlib
import logging
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from cascade.disk.files import atomic, digest, models_folder, remove
from cascade.errors import CascadeError
from cascade.models.builders import builder_digest
from cascade.models.hub import home, large_downloads, revision

log = logging.getLogger(__name__)

_MANIFEST = "manifest.json"
_DAY = 24 * 3600
_KEPT_UNUSED = 14 * _DAY  # several releases may share the models folder, each with its own conversions


class _Entry(NamedTuple):
    """A converted file, as it was written."""

    size: int
    changed: int  # st_ctime_ns, which no program can set back
    sha256: str


def converted(name: str, variant: str, convert: Callable[[Path], None], *, keep_weights: bool = True) -> Path:
    """The folder that `convert` fills for this model. It runs once, even when several runs start together.

    It runs again when its code changes: give a function, or a `partial` of one, since a method or a lambda stands for
    all of the class or function around it. `variant` names the conversion and whatever else decides its output.
    Without `keep_weights`, the large files that it had to download are deleted afterwards.
    """
    folder = home(name) / f"{revision(name)[:12]}-{variant}-{builder_digest(convert)[:8]}"
    first_today = _mark_as_used(folder)
    if not _is_whole(folder, thorough=first_today):
        try:
            _make(name, folder, convert, keep_weights)
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            advice = "have its owner run this once, or set CASCADE_MODELS to a folder of your own"
            raise CascadeError(f"'{name}' cannot be prepared here: {error}; {advice}", models_folder()) from error
    elif not first_today:
        return folder
    # A local model that is trained again is another model, so there any conversion may have been left behind.
    _remove_unused(folder.parent.glob("*" if Path(name).exists() else f"{revision(name)[:12]}-{variant}-*"))
    return folder


def _make(name: str, folder: Path, convert: Callable[[Path], None], keep_weights: bool) -> None:
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if _is_whole(folder, thorough=True):
            return
        shown = Path(name).stem if Path(name).is_file() else name
        log.info("Preparing %s again: its files were damaged" if folder.exists() else "Preparing %s, once", shown)
        with large_downloads() as downloads, atomic(folder) as partial:
            partial.mkdir()
            convert(partial)
            _seal(partial)
        if not keep_weights:
            for link in downloads:
                link.resolve().unlink()
                link.unlink(missing_ok=True)


def _seal(folder: Path) -> None:
    """Give the files the permissions of any new file, which some libraries do not, and record what they hold."""
    manifest = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        path.chmod(folder.stat().st_mode & 0o666)
        stat = path.stat()
        manifest[path.relative_to(folder).as_posix()] = _Entry(stat.st_size, stat.st_ctime_ns, _sha256(path))
    (folder / _MANIFEST).write_bytes(msgspec.json.encode(manifest))


def _is_whole(folder: Path, thorough: bool) -> bool:
    """Unless `thorough`, only files that were touched since are read, because hashing would slow every run."""
    try:
        for filename, entry in msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=dict[str, _Entry]).items():
            stat = (path := folder / filename).stat()
            untouched = (stat.st_size, stat.st_ctime_ns) == (entry.size, entry.changed)
            if (thorough or not untouched) and (_sha256(path) if thorough else digest(path)) != entry.sha256:
                return False
    except (OSError, msgspec.DecodeError):
        return False
    return True


def _sha256(path: Path) -> str:
    """Read anew, where `digest` would trust the file's times."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _mark_as_used(folder: Path) -> bool:
    """Whether this is the first use in a day, by someone who may write there."""
    with suppress(OSError):
        if time.time() - folder.stat().st_mtime > _DAY:
            os.utime(folder)
            return True
    return False


def _remove_unused(folders: Iterable[Path]) -> None:
    for folder in filter(Path.is_dir, folders):
        with suppress(OSError):
            # Those who may only read leave no mark but the time of access.
            read = [path.stat().st_atime for path in folder.rglob("*") if path.is_file()]
            if time.time() - max([folder.stat().st_mtime, *read]) > _KEPT_UNUSED:
                remove(folder)
                remove(Path(f"{folder}.lock"))
