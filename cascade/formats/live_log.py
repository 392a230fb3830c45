"""The log of `cascade stream` or of simulstream, read as the sentences of its final translation."""

import re
from collections.abc import Iterable

from cascade.formats import Format, Source
from cascade.records import Kind, Text
from cascade.textfile import first_lines

_OPENING = re.compile(r'\{.*"metadata": ?\{.*"wav_name"')


def _read(source: Source) -> Iterable[Text]:
    from cascade.live.events import read_log

    return read_log(source.path)


def _holds(source: Source) -> tuple[Kind, ...]:
    return ("text",) if any(map(_OPENING.match, first_lines(source.path)[:3])) else ()


FORMATS = [Format("live-log", ("jsonl", "json", "*"), ("text",), _read, _holds)]
