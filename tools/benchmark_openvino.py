"""Transcribes a manifest with openvino-genai as it ships: python benchmark_openvino.py MANIFEST MODEL OUTPUT.tsv

OpenVINO sends usage data when imported, so this refuses to run until you have opted out.
"""

import csv
import sys
from pathlib import Path


def main(manifest: Path, model: Path, output: Path) -> None:
    consent = Path.home() / "intel" / "openvino_telemetry"
    if not consent.exists() or consent.read_text().strip() != "0":
        sys.exit(f"opt out of OpenVINO's telemetry first: write 0 to {consent}")
    import openvino_genai
    from faster_whisper import decode_audio

    pipeline = openvino_genai.WhisperPipeline(str(model), "CPU")
    with manifest.open(encoding="utf-8") as rows, output.open("w", encoding="utf-8") as file:
        print("id\ttext", file=file)
        for row in csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE):
            samples = decode_audio(str(manifest.parent / row["audio"]))
            text = pipeline.generate(samples, language="<|en|>", task="transcribe", return_timestamps=True)
            print(f"{row['id']}\t{str(text).strip()}", file=file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
