import numpy as np
from speech import noise, say

from cascade_stages.audio import silero
from cascade_stages.runtime.session import open_session


def test_the_rebuilt_detector_gives_what_the_published_one_does():
    sound = np.concatenate([noise(1), say("The next train is late."), noise(1)], dtype=np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(sound, silero.CONTEXT + silero.FRAME)[:: silero.FRAME]
    inputs = {"input": frames.copy(), **dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))}
    ours, theirs = silero.session().run(None, inputs), open_session(silero.published()).run(None, inputs)
    assert ours[0].min() < 0.1 < 0.9 < ours[0].max()
    for our, their in zip(ours, theirs, strict=True):
        assert np.allclose(our.ravel(), their.ravel(), atol=1e-3)
