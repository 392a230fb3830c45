"""Speaks recipes/sample.txt into recipes/sample.opus, the demo's synthetic recording. Needs the `speak` extra."""

from pathlib import Path

import av
import numpy as np
from piper import PiperVoice, SynthesisConfig

from cascade.models import fetch

RECIPES = Path(__file__).parent.parent / "recipes"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
PAUSE = 0.6


def main() -> None:
    voice = PiperVoice.load(fetch("rhasspy/piper-voices", [VOICE, f"{VOICE}.json"]) / VOICE)
    rate, steady = voice.config.sample_rate, SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.7)
    sentences = voice.synthesize((RECIPES / "sample.txt").read_text("utf-8"), steady)
    samples = np.concatenate([np.pad(sentence.audio_float_array, round(PAUSE / 2 * rate)) for sentence in sentences])
    with av.open(str(RECIPES / "sample.opus"), "w") as container:
        container.metadata["comment"] = "Synthetic speech: Piper, with the public-domain voice en_US-ljspeech-medium"
        track = container.add_stream("libopus", rate=24_000, layout="mono")
        track.bit_rate = 24_000
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(track.encode(frame) + track.encode(None))


if __name__ == "__main__":
    main()
