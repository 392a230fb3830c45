"""Keeps loaded models for the life of the process, within a budget of memory, so that none is loaded twice."""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

from cascade.errors import CascadeError

T = TypeVar("T")

# In megabytes of weights.
_FOR_REUSE = 1100  # the default recogniser and translator fit together
_FOR_ONE_RUN = 400  # the translator stays for the subtitles, and the recogniser has made room for it
_default = _FOR_REUSE


class _Kept(NamedTuple):
    model: Any
    size: int


_kept: dict[Hashable, _Kept] = {}  # the least recently used comes first
_in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()  # also those that only a stage still holds
_lock = RLock()


def loaded(files: list[Path], settings: Hashable, load: Callable[[], T]) -> T:
    """What `load` makes of these files with these settings. It is called again only if a file changes or room ran out.

    The model is shared, so it must bear being used from several threads, and must keep nothing of its callers.
    """
    if not files or not all(file.exists() for file in files):
        return load()  # which can best say what is missing
    stats = {file.resolve(): file.stat() for file in files}
    key = (settings, *((file, stat.st_ino, stat.st_size, stat.st_mtime_ns) for file, stat in stats.items()))
    size, budget = sum(stat.st_size for stat in stats.values()), _budget()
    with _lock:
        model = kept.model if (kept := _kept.pop(key, None)) else _in_use.get(key)
        # Room is made first, so that the old and the new are not in memory together.
        while _kept and size + sum(each.size for each in _kept.values()) > budget:
            del _kept[next(iter(_kept))]
        if model is None:
            model = load()
            with suppress(TypeError):  # some libraries' objects take no weak reference
                _in_use[key] = model
        if budget:
            _kept[key] = _Kept(model, size)
    return cast(T, model)


def expect_one_run() -> None:
    """For a process that will not come back to a step, and so need keep less."""
    global _default
    _default = _FOR_ONE_RUN


def clear() -> None:
    """Let go of every model. One that a stage still holds lives as long as the stage."""
    with _lock:
        _kept.clear()


def _budget() -> int:
    """In bytes."""
    wanted = os.environ.get("CASCADE_MODEL_MEMORY", "").strip() or str(_default)
    if not wanted.isdecimal():
        raise CascadeError(f"CASCADE_MODEL_MEMORY must be a whole number of megabytes, not '{wanted}'")
    return int(wanted) * 10**6
