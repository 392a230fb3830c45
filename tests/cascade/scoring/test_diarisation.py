import random
import re
import subprocess
from shutil import which

import pytest
from support import write

import cascade
from cascade import CascadeError


def rttm(path, *turns):
    lines = (f"SPEAKER talk 1 {start:.3f} {end - start:.3f} <NA> <NA> {name} <NA> <NA>\n" for name, start, end in turns)
    return write(path, "".join(lines))


def test_missed_invented_and_confused_speech_are_counted(tmp_path):
    reference = rttm(tmp_path / "ref.rttm", ("ann", 0, 10), ("bob", 12, 22))
    hypothesis = rttm(tmp_path / "hyp.rttm", ("x", 1, 15), ("y", 15, 22))
    score = cascade.score("der", ref=reference, hyp=hypothesis, collar=0)
    assert score.score == pytest.approx(30)
    assert [score.details[name] for name in ("missed", "false_alarm", "confusion")] == [5, 10, 15]


def test_speakers_are_matched_for_the_whole_and_not_greedily(tmp_path):
    reference = rttm(tmp_path / "ref.rttm", ("ann", 0, 9), ("bob", 9, 13))
    hypothesis = rttm(tmp_path / "hyp.rttm", ("y", 0, 4), ("x", 4, 13))
    assert cascade.score("der", ref=reference, hyp=hypothesis, collar=0).score == pytest.approx(100 * 5 / 13)


@pytest.mark.skipif(not which("sctk"), reason="needs NIST's sctk")
@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_md_eval(tmp_path, seed):
    draw = random.Random(seed)

    def turns(names):
        spans = [(name, n * 10 + draw.uniform(0, 5)) for name in names for n in range(8) if draw.random() < 0.6]
        return [(name, start, start + draw.uniform(1, 4.9)) for name, start in spans]

    reference = rttm(tmp_path / "ref.rttm", ("a", 0, 0.001), *[t for t in turns("abcd") if t[1] > 0.1], ("a", 90, 92))
    hypothesis = rttm(tmp_path / "hyp.rttm", *turns("vwxyz"))
    report = subprocess.check_output(["sctk", "md-eval", "-c", "0.25", "-r", reference, "-s", hypothesis], text=True)
    expected = float(re.search(r"DIARIZATION ERROR = ([\d.]+)", report)[1])
    assert cascade.score("der", ref=reference, hyp=hypothesis).score == pytest.approx(expected, abs=0.011)


def test_rttm_survives_a_round_trip_and_a_bad_line_is_named(tmp_path):
    path = rttm(tmp_path / "a.rttm", ("ann", 0, 1.5), ("ann", 1.6, 3), ("bob", 2, 4))
    cascade.convert(path, tmp_path / "b.rttm")
    assert (tmp_path / "b.rttm").read_text() == path.read_text()
    with pytest.raises(CascadeError, match=r"c\.rttm:4: an RTTM line holds"):
        cascade.convert(write(tmp_path / "c.rttm", path.read_text() + "SPEAKER talk 1 soon\n"), tmp_path / "d.rttm")
