"""Writes audio records as 16-bit mono WAV, one after another."""

import wave
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile

from cascade.formats import Format
from cascade.records import Audio

_BLOCK = 1 << 18


def write(segments: Iterable[Audio]) -> Iterator[bytes]:
    """Whole WAV files of one rate are copied, and so keep their quality. Anything else is decoded at 16 kHz."""
    from cascade.audio import RATE, stream

    segments = list(segments)
    rates = set(map(_copyable_rate, segments))
    rate = rates.pop() if len(rates) == 1 else None
    # The header states the length, so the sound waits on disk until that is known.
    with TemporaryFile() as spool:
        with wave.open(spool, "wb") as output:
            output.setparams((1, 2, rate or RATE, 0, "NONE", ""))
            for segment in segments:
                decoded = ((block.clip(-1, 1) * 32767).astype("<i2").tobytes() for block in stream(segment))
                for block in _frames(segment) if rate else decoded:
                    output.writeframesraw(block)
        spool.seek(0)
        yield from iter(partial(spool.read, _BLOCK), b"")


def _copyable_rate(segment: Audio) -> int | None:
    if not segment.start and segment.end is None:
        with suppress(wave.Error, EOFError, OSError), wave.open(segment.path) as file:
            return file.getframerate() if (file.getnchannels(), file.getsampwidth()) == (1, 2) else None
    return None


def _frames(segment: Audio) -> Iterator[bytes]:
    with wave.open(segment.path) as file:
        yield from iter(partial(file.readframes, _BLOCK), b"")


FORMATS = [Format("wav", ("wav",), writes=("audio",), write=write, unit="record")]
