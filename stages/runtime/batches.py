"""Groups sequences of like length, so that little time goes on padding."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def batch_by_size(items: Iterable[T], size: Callable[[T], int], limit: int) -> list[list[T]]:
    """Batches whose padded size is within `limit`, or that hold one item."""
    batches: list[list[T]] = []
    for item in sorted(items, key=size):
        if batches and size(item) * (len(batches[-1]) + 1) <= limit:
            batches[-1].append(item)
        else:
            batches.append([item])
    return batches
