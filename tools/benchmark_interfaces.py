"""Times stages through the command line, a recipe and Python, each with an empty step cache.

    python tools/benchmark_interfaces.py WORK [STAGE...]

WORK is benchmark.py's. The last column is a second call in the same process, which finds the models loaded.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from benchmark import CASCADE, measure


class Feature(NamedTuple):
    inputs: tuple[str, str]  # small and large
    options: dict[str, str]


_SPEECH, _LINES = ("5-seconds.mp3", "10-minutes.mp3"), ("100-lines.jsonl", "100000-lines.jsonl")
FEATURES = {
    "language": Feature(_SPEECH, {}),
    "recognise": Feature(("5-seconds.mp3", "1-minute.mp3"), {}),
    "speakers": Feature(_SPEECH, {}),
    "disfluencies": Feature(_LINES, {}),
    "sentences": Feature(_LINES, {}),
    "translate": Feature(("10-lines.jsonl", "100-lines.jsonl"), {"to": "de", "formality": "informal"}),
    "subtitles": Feature(("100-lines.jsonl", "10000-lines.jsonl"), {}),
}
CALL = "import cascade; cascade.stage({stage!r}, {path!r}, {output!r}, **{options!r})"
AGAIN = """import time; cascade.cache().clear(); started = time.perf_counter(); {call}
open({log!r}, "w").write(str(time.perf_counter() - started))"""


def seconds(stage: str, path: Path, options: dict[str, str], out: Path, small: bool) -> list[float]:
    def timed(*command: str | Path) -> float:
        shutil.rmtree(out / "cache", ignore_errors=True)
        return measure(list(map(str, command)), out / "cache")["seconds"]

    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    given = {"kind": "audio" if path.suffix == ".mp3" else "text", "path": str(path)}
    (out / "recipe.yaml").write_text(
        json.dumps({"inputs": {"given": given}, "steps": {stage: {"stage": stage} | options}})
    )
    settings = [f"--set={name}={value}" for name, value in options.items()]
    call = CALL.format(stage=stage, path=str(path), output=str(out / "python.jsonl"), options=options)
    times = [
        timed(*CASCADE, "stage", stage, path, *settings, "-o", out / "command.jsonl"),
        timed(*CASCADE, "run", out / "recipe.yaml", "-o", out / "run"),
        timed(sys.executable, "-c", call),
    ]
    if small:
        timed(sys.executable, "-c", f"{call}; {AGAIN.format(call=call, log=str(out / 'again.txt'))}")
        times.append(float((out / "again.txt").read_text()))
    return times


def main(work: Path, stages: list[str]) -> None:
    print("| Stage | Input | Command | Recipe | Python | Python, again |\n|---|---|--:|--:|--:|--:|")
    for stage in stages or FEATURES:
        inputs, options = FEATURES[stage]
        for name in inputs:
            times = seconds(stage, work / "inputs" / name, options, work / "out", small=name == inputs[0])
            print(f"| `{stage}` | {Path(name).stem} | {' | '.join(f'{each:.1f}' for each in times)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
