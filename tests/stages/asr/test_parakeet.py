"""The published Parakeet model, on a few seconds of synthetic speech."""

import numpy as np
import pytest
from speech import plain, save, say, silence
from support import write

import cascade
from cascade import CascadeError, Model
from cascade.interface.context import Context
from cascade.interface.recogniser import Clip
from cascade.records import lattices
from cascade.records.confusion import confusion_network
from cascade_stages.asr.parakeet import DEFAULT, Parakeet, ParakeetRecogniser

SAID = "The train left at noon.", "Catherine Grey missed it."
ARPA = """\\data\\
ngram 1=4

\\1-grams:
-4\t<unk>
-99\t<s>
-1\t</s>
-1\t{}

\\end\\
"""


def loaded(**options):
    recogniser = ParakeetRecogniser(model=DEFAULT, device="cpu", **options)
    recogniser.context = Context(threads=1)
    recogniser.load(recogniser.context)
    return recogniser


@pytest.fixture(scope="module")
def clip():
    first, second = map(say, SAID)
    samples, end = np.concatenate([first, silence(1.5), second]), len(first) / 16000
    return Clip(samples, [(0, end), (end + 1.5, len(samples) / 16000)], "en")


@pytest.fixture(scope="module")
def decoded(clip):
    encoded = loaded(tempo=1.2).encode(clip)
    return lambda **options: loaded(**options).decode(*encoded, clip)


@pytest.mark.parametrize("beam", [1, 4])
def test_words_keep_their_times_on_both_sides_of_a_pause_that_was_cut(clip, decoded, beam):
    words = decoded(beam=beam).hypotheses[0].words
    (_, stop), (resume, _) = clip.speech
    assert plain(*words[:5]) == plain(SAID[0])
    assert words[4].end == pytest.approx(stop, abs=0.45)
    assert words[5].start == pytest.approx(resume, abs=0.3)
    assert min(word.confidence for word in words[-2:]) > 0.8


def test_english_numbers_come_in_digits(tmp_path):
    path = save(tmp_path / "a.wav", say("We sold twelve of them in the twenty first century."))
    (written,) = cascade.stage("recognise", path, language="en")
    assert "12" in written.text and "21st" in written.text


def test_alternatives_differ_in_their_words_and_agree_with_the_lattice(decoded):
    found = decoded(nbest=5, lattice=True)
    scores = [hypothesis.scores["asr"] for hypothesis in found.hypotheses]
    assert len({plain(hypothesis) for hypothesis in found.hypotheses}) == 5
    assert scores == sorted(scores, reverse=True)
    assert lattices.as_text(found.lattice).best == found.hypotheses[0]
    assert plain(*(slot[0] for slot in confusion_network(found.lattice))) == plain(found.hypotheses[0])


def test_a_term_is_spelt_as_listed_and_others_are_not_brought_in(decoded):
    for name in ("Katharine Grey", "Catherine Gray"):
        found = decoded(hotwords=(name, "Lisbon", "Mr Tate", "the night"))
        assert plain(found.hypotheses[0]) == plain("The train left at noon", name, "missed it")


def test_no_boost_brings_in_a_term_that_is_unlike_the_speech(decoded):
    assert "peter" not in plain(decoded(hotwords=("Peter",), boost=30).hypotheses[0])


@pytest.mark.parametrize("name", ["grey", "gray"])
def test_a_language_model_chooses_a_spelling_and_keeps_its_score_apart(decoded, tmp_path, name):
    lm = Model(str(write(tmp_path / "names.arpa", ARPA.format(name))))
    best = decoded(lm=lm, lm_weight=0.6, word_penalty=5).hypotheses[0]
    assert f"{name} missed it" in plain(best)
    assert best.scores["lm"] < -50 < best.scores["acoustic"] < 0


@pytest.mark.parametrize("prefix", ["The crane left", "The big old train left"])
def test_it_goes_on_from_given_words_and_loses_none_where_they_are_wrong(clip, prefix):
    words = loaded().complete(clip, prefix.split()).words
    assert " ".join(word.text for word in words).startswith(f"{prefix} at noon.")
    assert plain(*words[-2:]) == "missed it"
    assert [word.start for word in words] == sorted(word.start for word in words)


@pytest.mark.parametrize("options", [{}, {"lattice": True}, {"hotwords": ("yes",)}])
def test_a_hundredth_of_a_second_gives_nothing(options):
    assert not plain(*loaded(**options).recognise(Clip(silence(0.01))).hypotheses)


def test_the_stage_refuses_another_kind_of_model():
    with pytest.raises(CascadeError, match="not one that the stage 'parakeet' runs"):
        Parakeet(model=Model("openai/whisper-tiny")).recogniser("en")
