"""Aligns two word sequences as NIST's sclite does: a substitution costs 4, an insertion or a deletion 3.

Those costs are least where 3 * matches + substitutions is greatest, and that sum is the length of the longest common
subsequence once every word w is spelt as the three symbols (filler, w, w). So a bit-parallel subsequence search on
Python's integers fills a whole row of the table at a time, and the way back can break ties exactly as sclite does.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from math import isqrt
from typing import TypeVar

from cascade.errors import CascadeError

T = TypeVar("T")
W = TypeVar("W", bound=Hashable)

MAX_TOKENS = 250_000
_BLOCK = 4096


def edits(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> str:
    """The alignment, a letter a step: Correct, Substituted, Deleted from the reference, or Inserted into it."""
    if reference == hypothesis:
        return "C" * len(reference)
    head, rows, columns = 0, len(reference), len(hypothesis)
    while rows and columns and reference[rows - 1] == hypothesis[columns - 1]:
        rows, columns = rows - 1, columns - 1
    while head < rows and head < columns and reference[head] == hypothesis[head]:
        head += 1
    return "C" * head + _trace(reference[head:rows], hypothesis[head:columns]) + "C" * (len(reference) - rows)


def align(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> Iterator[tuple[int | None, int | None]]:
    """The alignment as positions in the reference and the hypothesis, with None opposite a word that has no partner."""
    row = column = 0
    for step in edits(reference, hypothesis):
        yield None if step == "I" else row, None if step == "D" else column
        row, column = row + (step != "I"), column + (step != "D")


def errors(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> int:
    """Substitutions, deletions and insertions together."""
    steps = edits(reference, hypothesis)
    return len(steps) - steps.count("C")


def backwards(fill: Callable[[T, Sequence[W]], list[T]], first: T, words: Sequence[W]) -> Iterator[T]:
    """A table's rows from the last to the first. `fill` gives the row that it is handed, and one more for each word.

    A long table is filled twice, the second time block by block, so that little of it is in memory at once.
    """
    block = _BLOCK if len(words) <= _BLOCK else isqrt(len(words))
    firsts = [first]
    for start in range(0, len(words) - block, block):
        firsts.append(fill(firsts[-1], words[start : start + block])[-1])
    while firsts:
        start = (len(firsts) - 1) * block
        yield from fill(firsts.pop(), words[start : start + block])[:0:-1]
    yield first


def check_length(*sides: Sequence[Hashable]) -> None:
    if (longest := max(map(len, sides))) > MAX_TOKENS:
        raise CascadeError(f"{longest:,} tokens in one piece are too many to align; the limit is {MAX_TOKENS:,}")


def positions(reference: Sequence[W], hypothesis: Sequence[W], bits: int = 1, width: int = 1) -> dict[W, int]:
    """For each word of the reference, a number with `bits` set at each place where the hypothesis has it."""
    check_length(reference, hypothesis)
    found = dict.fromkeys(reference, 0)
    for word in hypothesis:
        if word in found:
            found[word] |= bits
        bits <<= width
    return found


def _trace(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> str:
    i, j = len(reference), len(hypothesis)
    if not i or not j:
        return "D" * i + "I" * j
    if i == j == 1:
        return "S"
    matches, full = positions(reference, hypothesis, 0b110, 3), (1 << 3 * j) - 1
    fillers = full // 0b111

    def fill(row: int, words: Sequence[Hashable]) -> list[int]:
        rows = [row]
        for word in words:
            hits = row & fillers
            row = (row + hits) | (row - hits)
            if match := matches[word]:
                hits = row & match
                row = (row + hits) | (row - hits)
                hits = row & match
                row = (row + hits) | (row - hits)
            row &= full
            rows.append(row)
        return rows

    steps, rows = [], backwards(fill, full, reference)
    row = next(rows)
    for above in rows:
        i, step = i - 1, "I"
        while step == "I":
            if not j:
                step = "D"
            elif reference[i] == hypothesis[j - 1]:
                step = "C"
            else:
                # A zero bit is a point scored, so the ones up to a column tell how far short its cell falls.
                before, last = (1 << 3 * j - 3) - 1, (row >> 3 * j - 3 & 0b111).bit_count()
                diagonal = (above & before).bit_count() + 2 == (row & before).bit_count() + last
                step = "S" if diagonal else "I" if last == 3 else "D"
            steps.append(step)
            j -= step != "D"
        row = above
    return "I" * j + "".join(reversed(steps))
