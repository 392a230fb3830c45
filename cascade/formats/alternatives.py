"""What the readers and writers of lattices and n-best lists share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cascade.errors import CascadeError
from cascade.formats import Source
from cascade.lattices import MAX_ARCS, arrange
from cascade.records import Arc, Lattice, Segment

_SILENT = frozenset(
    {"<eps>", "*eps*", "<s>", "</s>", "<sil>", "!sil", "!null", "!enter", "!exit", "!sent_start", "!sent_end", "#0"}
)
_LARGEST = 1e30


def named(source: Source, id: str) -> dict[str, Any]:
    """The fields of a segment that has an id."""
    return {"id": id, "row": id, "document": id, "collection": source.name, "language": source.language}


def numbered(source: Source, number: int) -> dict[str, Any]:
    """The fields of a segment that is known by its place in the file, like a line of text."""
    return {**named(source, f"{source.name}-{number}"), "row": str(number), "document": source.name}


def key(segment: Segment) -> str:
    """A segment's id as a single field."""
    return "_".join(segment.id.split())


def spoken(label: str) -> str:
    """The word on an arc, which is none for silence and sentence boundaries."""
    return "" if label.lower() in _SILENT else "_".join(label.split())


def number(text: str, source: Source, line: int | None) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST:
        raise source.error(f"expected a finite number, not '{text[:40]}'", line)
    return value


def node(text: str, source: Source, line: int) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise source.error(f"expected a whole number, not '{text[:40]}'", line)
    return int(text)


def check_size(count: int, source: Source, line: int) -> None:
    if count > MAX_ARCS:
        raise source.error(f"the lattice is larger than the limit of {MAX_ARCS:,} arcs or nodes; prune it", line)


def lattice(
    arcs: Sequence[Arc],
    ends: tuple[int, int],
    times: Mapping[int, float] | Sequence[float],
    source: Source,
    line: int,
    **fields: Any,
) -> Lattice:
    """The lattice that starts at this line, with its nodes in order."""
    try:
        ordered, node_times = arrange(arcs, *ends, times)
    except CascadeError as error:
        raise source.error(error.cause, line) from None
    if arcs and not ordered:
        raise source.error("the lattice has no path from its start to its end; is the file cut short?", line)
    return Lattice(arcs=ordered, times=node_times, **fields)
