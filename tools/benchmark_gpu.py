"""Times `cascade transcribe` beside batched faster-whisper on a GPU: whole commands, beam 5, with word times.

    python tools/benchmark_gpu.py MODEL RECORDING... [--copies 8] [--runs 3]

MODEL is a Whisper folder in CTranslate2's format, which both sides load in float16. The recordings are English.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmark import CASCADE, measure


def transcribe_with_peer(model: str, device: str, recordings: list[Path], out: Path) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    loaded = WhisperModel(model, device=device, compute_type="float16" if device == "cuda" else "int8")
    pipeline = BatchedInferencePipeline(loaded)
    out.mkdir()
    for path in recordings:
        segments, _ = pipeline.transcribe(str(path), language="en", beam_size=5, batch_size=32, word_timestamps=True)
        (out / f"{path.stem}.txt").write_text("".join(segment.text for segment in segments), "utf-8")


def compare(arguments: argparse.Namespace, work: Path) -> None:
    inputs = [
        shutil.copy(path, work / f"{n}-{path.name}") for n in range(arguments.copies) for path in arguments.recordings
    ]
    options = ["--from", "en", "--asr", arguments.model, "--set", f"asr.device={arguments.device}", "--format", "txt"]
    commands = {
        "cascade": [*CASCADE, "transcribe", *inputs, *options, "-o"],
        "faster-whisper": [sys.executable, __file__, arguments.model, *inputs, "--device", arguments.device, "--peer"],
    }
    for name, command in commands.items():
        outs = [work / f"{name}-{n}" for n in range(arguments.runs)]
        seconds = [measure([*map(str, command), f"{out}/"], out.with_suffix(".cache"))["seconds"] for out in outs]
        words = sum(len(file.read_text("utf-8").split()) for file in outs[-1].iterdir())
        print(f"{name}: median {median(seconds):.1f} s of {[round(each, 1) for each in seconds]}, {words} words")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--copies", type=int, default=1, help="of each recording, to make the job larger")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--peer", type=Path, help="only run faster-whisper, into this folder")
    arguments = parser.parse_args()
    if arguments.peer:
        transcribe_with_peer(arguments.model, arguments.device, arguments.recordings, arguments.peer)
    else:
        with TemporaryDirectory() as work:
            compare(arguments, Path(work))


if __name__ == "__main__":
    main()
