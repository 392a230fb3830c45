"""ESPnet's decoding output: folders `1best_recog`, `2best_recog` ... that each hold `text`, `score` and `scores`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cascade.formats import Format, Source
from cascade.formats.alternatives import named, number
from cascade.records import Hypothesis, Kind, Text
from cascade.textfile import read_lines

_TENSOR = r"(?:tensor\()?([^\s,()'\"}]+)"


def read(source: Source) -> Iterator[Text]:
    lists: dict[str, list[Hypothesis]] = defaultdict(list)
    if not (folders := _ranks(source.path)):
        raise source.error("holds no 1best_recog/text")
    for folder in folders:
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        for file, line, id, value in _table(folder / "score", source):
            found = re.match(_TENSOR, value)
            scores[id]["asr"] = number(found[1] if found else value, file, line)
        for file, line, id, value in _table(folder / "scores", source):
            for name, score in re.findall(rf"['\"](\w+)['\"]:\s*['\"]?{_TENSOR}", value):
                scores[id][name] = number(score, file, line)
        for _, _, id, text in _table(folder / "text", source):
            lists[id].append(Hypothesis(text, scores=scores[id]))
    for id, hypotheses in lists.items():
        yield Text(**named(source, id)).with_hypotheses(hypotheses)


def _ranks(folder: Path) -> list[Path]:
    """The folders in order of rank, including those that parallel jobs leave under `logdir`."""
    found = [*folder.glob("*best_recog")] or [
        *folder.glob("output.*/*best_recog"),
        *folder.glob("logdir/*/*best_recog"),
    ]
    ranked = [path for path in found if re.fullmatch(r"[0-9]+best_recog", path.name) and any(path.glob("text*"))]
    return sorted(ranked, key=lambda path: (int(path.name.removesuffix("best_recog")), path))


def _table(path: Path, source: Source) -> Iterator[tuple[Source, int, str, str]]:
    for existing in [file for file in (path, path.with_suffix(".gz")) if file.is_file()][:1]:
        file = Source(existing, source.name)
        for line, content in read_lines(existing, source.language):
            if fields := content.split():
                yield file, line, fields[0], " ".join(fields[1:])


def _holds(source: Source) -> tuple[Kind, ...]:
    return ("text",) if _ranks(source.path) else ()


FORMATS = [Format("espnet", ("/",), ("text",), read, _holds)]
