"""ESPnet's decoding output: folders `1best_recog`, `2best_recog` ... that each hold `text`, `score` and `scores`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cascade.formats import Format, Source
from cascade.formats.kaldi_table import entries, member
from cascade.records import Hypothesis, Kind, Text

_TENSOR = r"(?:tensor\()?([^\s,()'\"}]+)"


def read(source: Source) -> Iterator[Text]:
    lists: dict[str, list[Hypothesis]] = defaultdict(list)
    if not (folders := _ranks(source.path)):
        raise source.error("holds no 1best_recog/text")
    for folder in map(source.other, folders):
        scores = _scores(folder)
        for id, (_, text) in entries(file).items() if (file := member(folder, "text")) else ():
            lists[id].append(Hypothesis(" ".join(text.split()), scores=scores[id]))
    for id, hypotheses in lists.items():
        yield Text(**source.named(id)).with_hypotheses(hypotheses)


def _scores(folder: Source) -> dict[str, dict[str, float]]:
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    if file := member(folder, "score"):
        for id, (line, value) in entries(file).items():
            found = re.match(_TENSOR, value)
            scores[id]["asr"] = file.number(found[1] if found else value, line)
    if file := member(folder, "scores"):
        for id, (line, value) in entries(file).items():
            for name, score in re.findall(rf"['\"](\w+)['\"]:\s*['\"]?{_TENSOR}", value):
                scores[id][name] = file.number(score, line)
    return scores


def _ranks(folder: Path) -> list[Path]:
    """The folders in order of rank, including those that parallel jobs leave under `logdir`."""
    found = [*folder.glob("*best_recog")] or [
        *folder.glob("output.*/*best_recog"),
        *folder.glob("logdir/*/*best_recog"),
    ]
    ranked = [path for path in found if re.fullmatch(r"[0-9]+best_recog", path.name) and any(path.glob("text*"))]
    return sorted(ranked, key=lambda path: (int(path.name.removesuffix("best_recog")), path))


def _holds(source: Source) -> tuple[Kind, ...]:
    return ("text",) if _ranks(source.path) else ()


FORMATS = [Format("espnet", ("/",), ("text",), read, _holds)]
