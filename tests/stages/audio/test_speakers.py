import numpy as np
import pytest
from msgspec.structs import replace
from speech import RATE, record, save, say, silence
from support import data

import cascade
from cascade_stages.audio.speakers import Speakers

QUESTION, REPLY = "Where did you put the keys?", "They are on the kitchen table."


def without_silence(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[loud[0] : loud[-1]]


@pytest.fixture(scope="module")
def exchange(tmp_path_factory):
    question = without_silence(say(QUESTION, "man"))
    path = save(tmp_path_factory.mktemp("audio") / "talk.wav", question, without_silence(say(REPLY)))
    return path, len(question) / RATE


def test_an_instant_reply_is_a_segment_of_its_own(exchange):
    path, change = exchange
    question, reply = Speakers().process([record(path)])
    assert (question.speaker, reply.speaker) == ("S1", "S2")
    assert question.end == reply.start == pytest.approx(change, abs=0.2)


def test_speakers_reach_the_transcript(exchange, tmp_path):
    for name in ("talk.vtt", "talk.stm", "talk.rttm"):
        cascade.transcribe(exchange[0], "en", tmp_path / name, asr="openai/whisper-tiny", speakers=True)
    cues = (tmp_path / "talk.vtt").read_text()
    assert "<v S1>Where did you put the keys?\n" in cues and "<v S2>They" in cues
    assert [line.split()[2] for line in (tmp_path / "talk.stm").read_text().splitlines()] == ["S1", "S2"]
    assert [line.split()[7] for line in (tmp_path / "talk.rttm").read_text().splitlines()] == ["S1", "S2"]


def test_a_speaker_who_returns_is_known_again(tmp_path):
    turns = [say(QUESTION, "man"), say(REPLY), say("Are you coming to the meeting tomorrow morning?", "man")]
    path = save(tmp_path / "talk.wav", turns[0], silence(3), turns[1], silence(3), turns[2])
    assert [turn.speaker for turn in Speakers().process([record(path)])] == ["S1", "S2", "S1"]
    assert {turn.speaker for turn in Speakers(count=1).process([record(path)])} == {"S1"}


def test_silence_has_no_speaker_and_a_named_one_stays(tmp_path):
    quiet = record(save(tmp_path / "quiet.wav", silence(2)))
    assert [turn.speaker for turn in Speakers().process([quiet])] == [None]
    assert Speakers().process([replace(quiet, speaker="Ann")])[0].speaker == "Ann"


def test_real_readers_are_counted_and_told_apart():
    folder = data("speech/librispeech-long")
    assert {turn.speaker for turn in Speakers().process([record(folder / "audio/4446-2275.opus")])} == {"S1"}
    found = Speakers().process([record(folder / "audio/two-speakers-1995-6930.opus")])
    score = cascade.score("der", ref=folder / "segments/two-speakers-1995-6930.tsv", hyp=found)
    assert score.score < 3 and score.details["speakers"] == 2
