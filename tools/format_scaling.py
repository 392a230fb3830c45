"""Times `cascade convert` from and to every format, at the size of a large test set and at ten times that.

python tools/format_scaling.py [FORMAT...]
"""

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

import cascade
from cascade import Hypothesis, Lattice, Text, Word
from cascade.records import Arc

ROWS, WORDS = 5_000, 12
VOCABULARY = [f"mot{n}é" for n in range(2000)]

# Formats that Cascade writes, by their extension. Their own output is what it is then given to read.
TEXTS = ["jsonl", "txt", "txt.gz", "tsv", "csv", "trn", "stm", "ctm", "rttm", "nbest", "srt", "vtt", "ass", "eob"]
LATTICES = ["slf", "lat", "plf"]
# Formats that it only reads: each file's line for a row's number and text.
Line = Callable[[int, str], str]
READ_ONLY: dict[str, dict[str, Line]] = {
    "JSON manifest": {"in.jsonl": lambda n, text: json.dumps({"id": n, "text": text})},
    "IWSLT XML": {"in.xml": lambda n, text: f'<seg id="{n}">{text}</seg>'},
    "MuST-C": {"in.yaml": lambda n, _: f"- {{duration: 3, offset: {4 * n}, speaker_id: a, wav: talk.wav}}"},
    "Kaldi folder": {"in/text": lambda n, text: f"u{n} {text}", "in/segments": lambda n, _: f"u{n} talk {n} {n + 1}"},
    "Kaldi n-best": {
        "in/words": lambda n, text: f"u{n // 5}-{n % 5 + 1} {text}",
        "in/lm_cost": lambda n, _: f"u{n // 5}-{n % 5 + 1} {n % 5}",
    },
    "ESPnet": {"in/1best_recog/text": lambda n, text: f"u{n} {text}", "in/1best_recog/score": lambda n, _: f"u{n} -1"},
    "fairseq": {"in.txt": lambda n, text: f"H-{n}\t-0.5\t{text}"},
    "Whisper TSV": {"in.tsv": lambda n, text: f"{n}000\t{n}900\t{text}" if n else "start\tend\ttext"},
    "HyPoradise": {"in.json": lambda n, text: json.dumps({"input": [text]}) + ","},
}


def sentences(rows: int) -> Iterator[str]:
    rng = random.Random(0)
    return (" ".join(rng.choices(VOCABULARY, k=WORDS)) for _ in range(rows))


def transcript(rows: int) -> Iterator[Text]:
    """One recording, with a time for every word. It stays under the ten hours that ASS can state."""
    for n, text in enumerate(sentences(rows)):
        said = Hypothesis(text, tuple(Word("", n / 2, n / 2 + 0.4).split(text.split())))
        place = Text(id=f"u{n}", row=f"u{n}", document="talk", speaker="a", start=n / 2, end=n / 2 + 0.4)
        yield place.with_hypotheses([said])


def lattice(rows: int) -> Iterator[Lattice]:
    """One lattice with an arc for every word."""
    words = enumerate(word for text in sentences(rows) for word in text.split())
    yield Lattice(id="u", arcs=tuple(Arc(n // 4, n // 4 + 1, word, -1.5, -0.5) for n, word in words))


def prepare(format: str, rows: int, folder: Path) -> str:
    """Write the input of a format's first conversion, and give its name."""
    if format not in READ_ONLY:
        cascade.convert(lattice(rows) if format in LATTICES else transcript(rows), folder / "records.jsonl")
        return "records.jsonl"
    (folder / "talk.wav").touch()
    for name, line in READ_ONLY[format].items():
        content = "\n".join(line(n, text) for n, text in enumerate(sentences(rows)))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"[{content[:-1]}]" if name.endswith(".json") else content, "utf-8")
    return name.split("/")[0]


def convert(source: str, output: str, folder: Path) -> str:
    """The CPU seconds and peak memory of one command. GNU time keeps this process's memory out of the figure."""
    command = ["/usr/bin/time", "-f", "%U %S %M", sys.executable, "-m", "cascade", "convert", source, output]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, result.stderr.split()[-3:])
    return f"{user + system:.1f} s, {kilobytes / 1024:.0f} MB"


def measure(format: str) -> list[str]:
    reading, writing = [], []
    for rows in (ROWS, 10 * ROWS):
        with TemporaryDirectory() as name:
            os.environ["CASCADE_CACHE"] = name
            source = prepare(format, rows, folder := Path(name))
            writing.append("" if format in READ_ONLY else convert(source, f"in.{format}", folder))
            reading.append(convert(source if format in READ_ONLY else f"in.{format}", "out.jsonl", folder))
    return [format, *reading, *writing]


if __name__ == "__main__":
    table = map(measure, sys.argv[1:] or [*TEXTS, *LATTICES, *READ_ONLY])
    print(tabulate(table, ["Format", "Reading", "ten times", "Writing", "ten times"], "github"))
