"""Makes the inputs of benchmark.py from the corpora: python tools/benchmark_inputs.py DATA FOLDER"""

import io
import sys
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

from cascade import Audio, Hypothesis, Text
from cascade.audio import RATE, Samples, read
from cascade.disk.files import atomic
from cascade.disk.table import read_table
from cascade.disk.textfile import read_lines
from cascade.formats import inputs
from cascade.records import WRITTEN
from cascade.records.typedfile import Header, encode

TUNED_ON = 10  # the first clips of each Common Voice language, which are left out
ABLATION = """inputs: {text: {kind: text, path: 100-lines.jsonl}}
steps:
  strip: {stage: strip}
  bleu: {stage: score, metric: bleu, reference: $text}
variants: {as-written: {strip: null}}
"""


def encoded(samples: Samples, format: str, rate: int = RATE) -> bytes:
    """A sound file's content. MP3s come without headers, so that they can be joined."""
    content = io.BytesIO()
    options = {"write_xing": "0", "id3v2_version": "0"} if format == "mp3" else {}
    with av.open(content, "w", format=format, options=options) as container:
        track = container.add_stream(
            "mp3" if format == "mp3" else "pcm_s16le", rate=rate, layout="mono", bit_rate=48_000
        )
        assert isinstance(track, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(track.encode(frame) + track.encode(None))
    return content.getvalue()


def rows(manifest: Path) -> list[dict[str, str]]:
    return [row | {"audio": str(manifest.parent / row["audio"])} for _, row in read_table(manifest, None, ["audio"])]


def sound(row: dict[str, str]) -> Samples:
    return read(Audio(id=row["id"], path=row["audio"]))


def write_manifest(path: Path, chosen: Iterable[dict[str, str]]) -> None:
    chosen = list(chosen)
    columns: list[str] = [name for name in ("id", "audio", "text", "translation") if name in chosen[0]]
    lines = [columns, *([row[name] for name in columns] for row in chosen)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines), "utf-8")


def write_speech(speech: Path, folder: Path) -> None:
    talks = np.concatenate([sound(row) for row in rows(speech / "librispeech-long/manifest.tsv")])
    write_manifest(folder / "recordings.tsv", rows(speech / "librispeech-long/manifest.tsv")[2:])
    write_manifest(folder / "recording.tsv", rows(speech / "librispeech-long/manifest.tsv")[2:3])
    write_manifest(folder / "test-set.tsv", rows(speech / "librispeech-segments/manifest.tsv")[2::3])
    write_manifest(folder / "libritrans.tsv", rows(speech / "libritrans-en-fr/manifest.tsv")[2::3])
    write_manifest(folder / "french.tsv", [row for row in rows(speech / "fleurs/manifest.tsv") if row["lang"] == "fr"])
    write_manifest(folder / "natural.tsv", rows(speech / "natural/test.tsv")[:1])
    (folder / "5-seconds.mp3").write_bytes(encoded(talks[: 5 * RATE], "mp3"))
    (folder / "1-minute.mp3").write_bytes(encoded(talks[: 60 * RATE], "mp3"))
    (folder / "10-minutes.mp3").write_bytes(ten := encoded(talks[: 600 * RATE], "mp3"))
    (folder / "180-minutes.mp3").write_bytes(ten * 18)
    pause = encoded(np.zeros(300 * RATE, np.float32), "mp3")
    minutes = [encoded(talks[60 * RATE * n : 60 * RATE * (n + 1)], "mp3") + pause for n in range(14)]
    (folder / "180-minutes-with-pauses.mp3").write_bytes(b"".join(islice(cycle(minutes), 30)))
    for manifest in (speech / "commonvoice").glob("*.tsv"):
        write_manifest(folder / f"commonvoice-{manifest.name}", rows(manifest)[TUNED_ON:])
    fleurs = rows(speech / "fleurs/manifest.tsv")
    for language in {row["lang"] for row in fleurs}:
        write_manifest(folder / f"fleurs-{language}.tsv", (row for row in fleurs if row["lang"] == language))
    clips, random = rows(speech / "librispeech-segments/manifest.tsv"), np.random.default_rng(0)
    for row, samples in zip(clips, map(sound, clips), strict=True):
        level = samples.std() / 10**0.5  # 10 dB below the speech
        noise = random.normal(0, level, len(samples)).astype(np.float32)
        (folder / f"noise-{row['id']}.wav").write_bytes(encoded(samples + noise, "wav"))
        (folder / f"8-khz-{row['id']}.wav").write_bytes(encoded(samples, "wav", 8000))
    for name in ("noise", "8-khz"):
        write_manifest(folder / f"{name}.tsv", (row | {"audio": f"{name}-{row['id']}.wav"} for row in clips))


def write_text(text: Path, folder: Path) -> None:
    """TED sentences as talks of 200 timed segments, and n-best lists with their references."""
    lines = [line for _, line in read_lines(text / "ted-en-fr/train.en.gz", "en") if line.strip()]
    segments, clock = [], 0.0
    for n, line in enumerate(islice(cycle(lines), 100_000)):
        start = clock + 0.5 if n % 200 else 0.0
        clock = round(start + len(line) / 15, 2)
        place = Text(id=str(n), row=str(n), document=f"talk-{n // 200}", collection="ted", language="en")
        segments.append(place.to(Text, start=start, end=clock, hypotheses=(Hypothesis(line),)))
    for size in (10, 100, 1000, 10_000, 100_000):
        (folder / f"{size}-lines.jsonl").write_bytes(
            encode([Header("text", form=WRITTEN, language="en"), *segments[:size]])
        )
    lists = list(inputs.read(text / "hyporadise/atis-train.json.gz", ("text",), "en")[1])
    for size in (100, 3000):
        (folder / f"{size}-lists.jsonl").write_bytes(encode([Header("text", language="en"), *lists[:size]]))
    (folder / "ablation.yaml").write_text(ABLATION)


if __name__ == "__main__":
    data = Path(sys.argv[1]).absolute()
    with atomic(Path(sys.argv[2])) as partial:
        partial.mkdir()
        write_speech(data / "speech", partial)
        write_text(data / "text", partial)
