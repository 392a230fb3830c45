"""Groups sequences of like length, so that little time goes on padding."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from cascade.errors import CascadeError

log = logging.getLogger(__name__)

T = TypeVar("T")
U = TypeVar("U")


def batch_by_size(items: Iterable[T], size: Callable[[T], int], limit: int) -> list[list[T]]:
    """Batches whose padded size is within `limit`, or that hold one item."""
    batches: list[list[T]] = []
    for item in sorted(items, key=size):
        if batches and size(item) * (len(batches[-1]) + 1) <= limit:
            batches[-1].append(item)
        else:
            batches.append([item])
    return batches


def batch_by_count(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """The items in order, in as few batches as will hold them, of about equal length."""
    count = -(-len(items) // most)
    return [items[n * len(items) // count : (n + 1) * len(items) // count] for n in range(count)]


class GpuBatches:
    """Batches as large as a GPU's memory allows: their limit is halved for good whenever that runs out."""

    def __init__(self, limit: int) -> None:
        self._limit = limit

    def run(
        self, function: Callable[[Sequence[T]], list[U]], items: Sequence[T], size: Callable[[T], int] = lambda _: 1
    ) -> list[U]:
        """The items must come largest first."""
        done: list[U] = []
        while len(done) < len(items):
            each = size(items[len(done)])
            batch = items[len(done) : len(done) + max(1, self._limit // each)]
            try:
                done += function(batch)
            except RuntimeError as error:
                if "out of memory" not in str(error) and "ALLOC_FAILED" not in str(error):
                    raise
                if len(batch) == 1:
                    problem = "the GPU has too little free memory; take a smaller model, or device=cpu"
                    raise CascadeError(problem) from error
                self._limit = min(self._limit, len(batch) // 2 * each)
                log.info("The GPU's memory ran out: going on in smaller batches")
        return done
