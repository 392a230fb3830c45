"""Aligns two word sequences as NIST's sclite does: a substitution costs 4, an insertion or a deletion 3.

Those costs are least where 3 * matches + substitutions is greatest, and that sum is the length of the longest common
subsequence once every word w is spelt as the three symbols (filler, w, w). So a bit-parallel subsequence search on
Python's integers fills a whole row of the table at a time, and the way back can break ties exactly as sclite does.
"""

from collections.abc import Hashable, Iterator, Sequence
from math import isqrt

from cascade.errors import CascadeError

MAX_TOKENS = 250_000
_BLOCK = 4096  # rows kept at once; a longer table is filled a second time, block by block, on the way back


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


def _trace(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> str:
    i, j = len(reference), len(hypothesis)
    if not i or not j:
        return "D" * i + "I" * j
    if max(i, j) > MAX_TOKENS:
        raise CascadeError(f"a segment of {max(i, j):,} tokens is too long to align; the limit is {MAX_TOKENS:,}")
    matches = dict.fromkeys(reference, 0)
    for position, word in enumerate(hypothesis):
        if word in matches:
            matches[word] |= 6 << 3 * position
    full = (1 << 3 * j) - 1
    block = _BLOCK if i <= _BLOCK else isqrt(i)
    firsts = [full]
    for start in range(0, i - block, block):
        firsts.append(_fill(firsts[-1], reference[start : start + block], matches, full)[-1])

    steps = []
    while i and j:
        start = (len(firsts) - 1) * block
        rows = _fill(firsts.pop(), reference[start:i], matches, (1 << 3 * j) - 1)
        while i > start and j:
            if reference[i - 1] == hypothesis[j - 1]:
                steps.append("C")
                i, j = i - 1, j - 1
                continue
            # A zero bit is a point scored, so the ones before a column tell how far short that cell falls.
            before = (1 << 3 * j - 3) - 1
            row = rows[i - start]
            last = (row >> 3 * j - 3 & 7).bit_count()
            if (rows[i - start - 1] & before).bit_count() + 2 == (row & before).bit_count() + last:
                steps.append("S")
                i, j = i - 1, j - 1
            elif last == 3:
                steps.append("I")
                j -= 1
            else:
                steps.append("D")
                i -= 1
    return "D" * i + "I" * j + "".join(reversed(steps))


def _fill(row: int, words: Sequence[Hashable], matches: dict[Hashable, int], full: int) -> list[int]:
    """The given row of the table and one more for each word."""
    fillers, rows = full // 7, [row]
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
