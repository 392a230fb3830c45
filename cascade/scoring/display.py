"""Scores as the terminal shows them."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cascade.records import Score

_WIDTH = 110


def describe(score: Score) -> Iterator[str]:
    """The lines for one system: the score, its details, the signature, and any tables."""
    interval = f" (95% interval {found})" if (found := _interval(score)) else ""
    yield f"{score.metric.upper()} {score.score:.2f}{interval}"
    yield ", ".join(f"{name.replace('_', ' ')} {_cell(value)}" for name, value in _scalars(score).items())
    yield score.signature
    yield from _tables(score)


def describe_systems(scores: Sequence[Score], names: Sequence[str]) -> Iterator[str]:
    """The lines for several: a row each, then any tables of each."""
    rows = [
        {
            "system": name,
            score.metric: score.score,
            "95% interval": _interval(score),
            "difference": signed(score.details.get("difference")),
            "p": probability(score.details.get("p_value")),
        }
        for name, score in zip(names, scores, strict=True)
    ]
    yield from table(rows)
    yield scores[0].signature
    for name, score in zip(names, scores, strict=True):
        if lines := list(_tables(score)):
            yield from ("", name, *lines)


def signed(difference: float | None) -> str:
    return "" if difference is None else f"{round(difference, 2) + 0:+.2f}"


def probability(p_value: float | None) -> str:
    return "" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def columns(text: str) -> int:
    """The width of a text in a terminal."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def table(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    from tabulate import tabulate

    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[_cell(row.get(name)) for name in names] for row in rows]
    sides = ["left" if n == 0 or name == "hypothesis" else "right" for n, name in enumerate(names)]
    headers = [name.replace("_", " ") for name in names]
    return str(tabulate(cells, headers, disable_numparse=True, colalign=sides)).splitlines()


def _interval(score: Score) -> str:
    return "{:.2f} to {:.2f}".format(*found) if (found := score.details.get("interval")) else ""


def _scalars(score: Score) -> dict[str, Any]:
    return {name: value for name, value in score.details.items() if isinstance(value, int | float | str)}


def _cell(value: Any) -> str:
    return f"{value:.2f}" if isinstance(value, float) else "" if value is None else str(value)


def _tables(score: Score) -> Iterator[str]:
    for name, rows in score.details.items():
        if name == "alignments":
            yield from (line for row in rows for line in _alignment(row["id"], row["steps"]))
        elif isinstance(rows, list) and rows and isinstance(rows[0], dict):
            yield from ("", *table(rows))


def _alignment(id: str, steps: Sequence[Sequence[str]]) -> Iterator[str]:
    yield from ("", id)
    lines = ["", "", ""]
    for number, (step, wanted, given) in enumerate(steps, 1):
        cells = wanted or "*", given or "*", step.replace("C", "")
        width = max(map(columns, cells))
        lines = [f"{line} {cell}{' ' * (width - columns(cell))}" for line, cell in zip(lines, cells, strict=True)]
        if number == len(steps) or len(lines[2]) > _WIDTH:
            yield from (f"{label}{line}".rstrip() for label, line in zip(("ref:", "hyp:", "    "), lines, strict=True))
            lines = ["", "", ""]
