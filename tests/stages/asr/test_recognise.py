import json
from dataclasses import replace

import pytest
from speech import plain, recognised, record, save, say, silence
from support import write

import cascade
from cascade import CascadeError, Hypothesis, Model, Recognition
from cascade.audio import RATE
from cascade_stages.asr import defaults, parakeet
from cascade_stages.asr.ctc import ENGLISH, CtcRecogniser
from cascade_stages.asr.recognise import UNSERVED, Recognise
from cascade_stages.asr.whisper import WhisperRecogniser

TINY = Model("openai/whisper-tiny")
TRAIN, GARDEN = "The next train is late again this morning.", "My sister is working in the garden today."
LONG = "My sister is working in the garden today because the weather is so much better than it was on Sunday."


class Inattentive(WhisperRecogniser):
    """A plug-in with a common fault: it stops listening at the first pause."""

    def recognise_batch(self, clips):
        return super().recognise_batch([replace(clip.part(0, clip.speech[0][1]), terms=()) for clip in clips])


class Stuck(WhisperRecogniser):
    """And one that loops on anything long."""

    def recognise_batch(self, clips):
        loop = Recognition([Hypothesis("and so " * 20)])
        heard = zip(clips, super().recognise_batch(clips), strict=True)
        return [loop if clip.seconds > 4 else found for clip, found in heard]


def stage(backend=None, **options):
    loaded = type("Fixed", (Recognise,), {"backend": backend})(model=TINY, **options)
    loaded.load()
    return loaded


@pytest.fixture
def two_sentences(tmp_path):
    return record(save(tmp_path / "talk.wav", say(TRAIN), silence(1), say(GARDEN)), language="en")


def checkpoint(folder, **config):
    write(folder / "config.json", json.dumps({"model_type": "whisper", "vocab_size": 51865, **config}))
    return Model(folder)


def test_the_model_picks_the_back_end():
    assert type(Recognise(model=ENGLISH).recogniser("en")) is CtcRecogniser
    assert type(Recognise(model=TINY).recogniser("en")) is WhisperRecogniser
    with pytest.raises(CascadeError, match="not one that a recogniser here runs"):
        Recognise(model=Model("google-t5/t5-small")).recogniser("en")


def test_the_language_picks_the_model():
    assert [defaults.default_model(language) for language in ("en", "pl")] == [parakeet.DEFAULT] * 2
    assert [defaults.default_model(language) for language in ("ja", "fa")] == [defaults.WHISPER] * 2
    assert defaults.default_model("de", "translate") == defaults.WHISPER


def test_whisper_stays_the_default_where_only_it_can_use_the_gpu(monkeypatch):
    monkeypatch.setattr(defaults, "pick_device", lambda wanted: "cuda")
    monkeypatch.setattr(defaults, "onnx_device", lambda wanted: "cpu")
    assert defaults.default_model("fr", device="auto") == defaults.WHISPER


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": TINY, "lattice": True}, "cannot give lattices"),
        ({"model": ENGLISH, "task": "translate"}, "cannot translate"),
        ({"model": ENGLISH, "language": "fr"}, "does not recognise French"),
    ],
)
def test_what_a_model_cannot_do_is_refused_before_any_sound_is_read(tmp_path, options, message):
    with pytest.raises(CascadeError, match=message):
        cascade.stage("recognise", write(tmp_path / "broken.wav", "not sound"), **options)


def test_whispers_that_would_write_the_wrong_language_are_refused(tmp_path):
    path = write(tmp_path / "broken.wav", "not sound")
    turbo = checkpoint(tmp_path / "turbo", encoder_layers=32, decoder_layers=4)
    with pytest.raises(CascadeError, match="was not trained to translate"):
        cascade.stage("recognise", path, model=turbo, task="translate")
    for name, layers in {"large": (32, 2), "small": (12, 4)}.items():
        distilled = checkpoint(tmp_path / name, encoder_layers=layers[0], decoder_layers=layers[1])
        with pytest.raises(CascadeError, match="does not recognise German"):
            cascade.stage("recognise", path, model=distilled, language="de")
    with pytest.raises(CascadeError, match="does not recognise German"):
        cascade.stage("recognise", path, model=checkpoint(tmp_path / "en", vocab_size=51864), language="de")


def test_a_window_in_a_language_that_the_model_lacks_is_flagged_and_the_rest_finish(two_sentences):
    window = record(two_sentences.path, end=3.0, speech=((0.0, 2.5),), language="en")
    stray = record(two_sentences.path, id="stray", start=3.0, speech=((3.5, 6.0),), language="zu")
    first, second = cascade.stage("recognise", [window, stray], model=TINY)
    assert (plain(first), second.text, second.flags) == (plain(TRAIN), "", (UNSERVED,))


@pytest.mark.parametrize("backend", [Inattentive, Stuck])
def test_guards_mend_the_faults_of_a_plug_in(backend, two_sentences):
    assert plain(*recognised(stage(backend), two_sentences)) == plain(TRAIN, GARDEN)


def test_the_plain_search_has_no_second_try(two_sentences):
    assert plain(*recognised(stage(Inattentive, plain=True), two_sentences)) == plain(TRAIN)


def test_a_glossary_is_spelt_for_a_plug_in_that_knows_nothing_of_it(two_sentences, tmp_path):
    glossary = write(tmp_path / "names.txt", "NextTrain\nKubernetes\n")
    (text,) = recognised(stage(Inattentive, glossary=glossary), two_sentences)
    assert text.text == f"The NextTrain is late again this morning. {GARDEN}"


@pytest.mark.parametrize("share", [0.33, 0.5, 0.62])
def test_a_cut_in_mid_speech_ends_no_sentence_and_changes_no_word(tmp_path, share):
    seconds = len(voice := say(LONG)) / RATE
    path, cut = save(tmp_path / "talk.wav", voice), round(share * seconds, 2)
    windows = [
        record(path, id=str(start), start=start, end=end, speech=((start, end),), language="en")
        for start, end in [(0.0, cut), (cut, seconds)]
    ]
    assert " ".join(text.text for text in cascade.stage("recognise", windows, model=TINY)) == LONG
