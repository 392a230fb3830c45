"""Cuts words into an encoder's pieces, and text of any length into windows that the encoder can take."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import NamedTuple

from tokenizers import Tokenizer

WIDTH = 126  # pieces in a window, between its two special tokens
MARGIN = 18  # pieces at each cut edge that only give context
_LONGEST_WORD = 8  # pieces; a longer word loses its middle


class Window(NamedTuple):
    """A stretch of a text, ready for the encoder."""

    text: int  # which text
    start: int  # its first word to be tagged
    ids: list[int]
    bounds: list[int]  # where each word to be tagged starts in `ids`, and where the last one ends


class Windows:
    """Turns texts, each a sequence of words, into windows that tag every word exactly once."""

    def __init__(self, tokenizer: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a text is text
        self.opening, self.closing = self.tokenizer.encode("").ids
        self.blank = self.tokenizer.token_to_id("<mask>") or self.tokenizer.token_to_id("[MASK]")

    def pieces(self, texts: Sequence[Sequence[str]]) -> list[list[list[int]]]:
        """The piece ids of each word of each text."""
        words = list({word for text in texts for word in text})
        encoded = self.tokenizer.encode_batch_fast([f" {word[:200]}" for word in words], add_special_tokens=False)
        half, known = _LONGEST_WORD // 2, {}
        for word, encoding in zip(words, encoded, strict=True):
            ids = encoding.ids or [self.closing]
            known[word] = ids if len(ids) <= _LONGEST_WORD else ids[:half] + ids[-half:]
        return [[known[word] for word in text] for text in texts]

    def cut(self, text: int, pieces: Sequence[list[int]], margin: int = MARGIN, first: int = WIDTH) -> Iterator[Window]:
        """The windows of one text. A text that needs several has `first` pieces, at most, in its first."""
        offsets = [0, *accumulate(map(len, pieces))]
        start, width = 0, first if offsets[-1] > WIDTH else WIDTH
        while start < len(pieces):
            left = bisect_left(offsets, offsets[start] - margin)
            right = max(start + 1, bisect_right(offsets, offsets[left] + width) - 1)
            end = right if right == len(pieces) else max(start + 1, bisect_right(offsets, offsets[right] - margin) - 1)
            ids = [self.opening, *(id for word in pieces[left:right] for id in word), self.closing]
            yield Window(text, start, ids, [1 + offset - offsets[left] for offset in offsets[start : end + 1]])
            start, width = end, WIDTH

    def mask(self, window: Window, share: float, random: Random) -> Window:
        """The window with about this share of its pieces hidden, as they were in pretraining."""
        if not share or self.blank is None:
            return window
        pieces = (self.blank if random.random() < share else id for id in window.ids[1:-1])
        return window._replace(ids=[self.opening, *pieces, self.closing])
