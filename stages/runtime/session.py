"""Runs ONNX graphs."""

from pathlib import Path
from threading import Lock
from typing import Any

from cascade.models import pool

_WORTH_PACKING = 6  # runs; packing takes about as long as so many runs lose without it


def open_session(path: Path, threads: int = 1, small_steps: bool = False, device: str = "cpu") -> Any:
    """A session that any number of threads may run at once. It comes from the pool if it is loaded already."""
    return pool.loaded(_files(path), (threads, small_steps, device), lambda: _load(path, threads, small_steps, device))


class LargeGraph:
    """A graph whose weights are packed for the processor only once there is enough work to repay that.

    Until then they are read straight from their file, and a session opens at once. The results are the same.
    """

    def __init__(self, path: Path, device: str) -> None:
        self._path, self._device, self._lock = path, device, Lock()
        self._runs, self._sessions = 0, dict[int, Any]()
        self.packed = device != "cpu"

    @staticmethod
    def open(path: Path, device: str = "cpu") -> "LargeGraph":
        return pool.loaded(_files(path), ("large", device), lambda: LargeGraph(path, device))

    def expect(self, runs: int) -> None:
        """Say how many more runs are about to come."""
        with self._lock:
            self._runs += runs
            if self._runs >= _WORTH_PACKING and not self.packed:
                self.packed, self._sessions = True, {}

    def session(self, threads: int = 1) -> Any:
        with self._lock:
            if threads not in self._sessions:
                self._sessions[threads] = _load(self._path, threads, False, self._device, self.packed)
            return self._sessions[threads]


def _files(path: Path) -> list[Path]:
    return [path, *filter(Path.exists, [path.with_suffix(".data")])]


def _load(path: Path, threads: int, small_steps: bool, device: str, packed: bool = True) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    options.enable_cpu_mem_arena = not small_steps  # threads would queue at it for every small array
    options.add_session_config_entry("session.disable_prepacking", str(int(not packed)))
    gpu = ["CUDAExecutionProvider"] if device == "cuda" else []
    return onnxruntime.InferenceSession(path, options, providers=[*gpu, "CPUExecutionProvider"])
