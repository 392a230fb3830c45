"""Whisper's log-mel spectrogram."""

from functools import cache

import numpy as np

from cascade.audio import RATE, Samples

HOP = 160
WINDOW = 30 * RATE  # samples that the model hears at once
FRAMES = 1500  # that the encoder makes of them
FRAME_RATE = FRAMES * RATE // WINDOW
_FFT = 400


def log_mel(samples: Samples, bands: int, frames: int = FRAMES) -> Samples:
    """Bands by columns, two for each encoder frame. Past the end of the samples is silence."""
    heard = min(2 * frames, len(samples) // HOP + 3)
    padded = np.pad(np.pad(samples, (0, 2 * _FFT)), (_FFT // 2, 0), mode="reflect")
    columns = np.lib.stride_tricks.sliding_window_view(padded, _FFT)[::HOP][:heard]
    spectrum = np.fft.rfft(columns * np.hanning(_FFT + 1)[:-1].astype(np.float32))
    mel = np.full((bands, 2 * frames), -10, np.float32)
    # einsum keeps to the calling thread, where a matrix product would wake a pool of its own.
    power = spectrum.real**2 + spectrum.imag**2
    for band, (first, weights) in enumerate(_filters(bands)):
        energy = np.einsum("tf,f->t", power[:, first : first + len(weights)], weights)
        mel[band, :heard] = np.log10(np.maximum(energy, 1e-10))
    return np.asarray((np.maximum(mel, mel.max() - 8) + 4) / 4)


@cache
def _filters(bands: int) -> list[tuple[int, Samples]]:
    """Slaney's triangles, each as its first bin and its weights: linear below 1 kHz, logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins, filters = np.fft.rfftfreq(_FFT, 1 / RATE), []
    for band in range(bands):
        low, _, high = triangle = corners[band : band + 3]
        weights = np.interp(bins, triangle, [0, 2 / (high - low), 0]).astype(np.float32)
        filters.append((int((weights > 0).argmax()), np.trim_zeros(weights)))
    return filters
