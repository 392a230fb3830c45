import json

import pytest
from support import write

import cascade
from cascade import CascadeError

REFERENCE = "id\tdocument\tstart\tend\ttext\n1\ttalk\t1\t5\ta b c d\n2\ttalk\t6\t8\te f\n"


def log(path, *updates):
    lines = [{"model_loading_time": 1.0}, {"id": 7, "metadata": {"wav_name": "audio/talk.wav"}}]
    for heard, generated, deleted in updates:
        tokens = {"generated_tokens": generated.split(), "deleted_tokens": deleted.split()}
        lines.append({"id": 7, "total_audio_processed": heard, "computation_time": 0.5, **tokens})
    return write(path, "".join(json.dumps(line) + "\n" for line in lines))


def test_a_simulstream_log_is_scored_on_the_reference_sentences(tmp_path):
    path = log(tmp_path / "log.jsonl", (3, "a x", ""), (4, "b", "x"), (5, "c d", ""), (9, "e f g", ""))
    score = cascade.score("latency", ref=write(tmp_path / "ref.tsv", REFERENCE), hyp=path)
    # The first sentence lags by 2, 3 - 1 and 4 - 2, and is then over; the second begins 3 s after its start.
    assert score.details["laal"] == 2.5
    assert score.score == score.details["laal_with_computing"] == 3.0
    assert score.details["erasure"] == pytest.approx(1 / 7, abs=1e-4)


def test_a_log_is_also_its_final_text(tmp_path):
    path = log(tmp_path / "log.jsonl", (3, "a x", ""), (4, "b c d e f", "x"))
    assert cascade.score("wer", ref=write(tmp_path / "ref.tsv", REFERENCE), hyp=path, resegment=True).score == 0


@pytest.mark.parametrize("last", ['{"id": 7}', "[1]", '{"id": 8, "total_audio_processed": 1}', "{", '{"metadata": 1}'])
def test_a_damaged_log_is_refused_at_its_line(tmp_path, last):
    path = log(tmp_path / "log.jsonl", (3, "a", ""))
    with pytest.raises(CascadeError, match=r"log\.jsonl:4: is not a line of a stream's log"):
        cascade.score("latency", hyp=write(path, path.read_text() + last))


def test_a_log_without_a_transcript_needs_a_timed_reference(tmp_path):
    with pytest.raises(CascadeError, match="reference sentence's start and end"):
        cascade.score("latency", hyp=log(tmp_path / "log.jsonl", (3, "a", "")))
