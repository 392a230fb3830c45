import os
import re
from functools import partial

import pytest
from support import cli, text, write

import cascade
from cascade import CascadeError, Hypothesis, Model, Text, Word
from cascade.interface.context import Context
from cascade.interface.translator import Sentence
from cascade.records.typedfile import Header
from cascade_stages.mt.backends.seq2seq import Seq2Seq
from cascade_stages.mt.checks.contrast import likelihoods, unrelated
from cascade_stages.mt.checks.faults import Checks, Fault
from cascade_stages.mt.translate import Translate

SMALL = Model("google-t5/t5-small")


def loaded(**options):
    stage = Translate(**{"to": "fr", "model": SMALL, **options})
    stage.load()
    return stage


@pytest.fixture(scope="module")
def french():
    return loaded()


def translate(stage, *lines):
    return [record.text for (record,) in stage.process_batch([text(line) for line in lines])]


def test_every_sentence_of_a_line_comes_out(french):
    (result,) = translate(french, "Hello Ann. The bus left. Call me.")
    assert len(re.findall(r"[.!]", result)) == 3
    assert re.search(r"Ann.*bus.*moi", result)


def test_a_sentence_gets_the_same_translation_and_score_in_any_batch(french):
    line = "The people who built this bridge over the river never thought that so many cars would cross it."
    segments = [text(line[: space.start()] + ".") for space in re.finditer(" ", line)]
    assert list(french.process_batch(segments)) == list(map(french.process, segments))


def test_a_long_line_without_punctuation_is_not_cut_off(french):
    numbers = [str(number) for number in range(101, 141)]
    line = " ".join(f"and then the teacher counted {number} books in the school" for number in numbers)
    assert len(line.split()) == 400
    assert re.findall(r"\d+", translate(french, line)[0]) == numbers


def test_short_and_empty_lines_keep_their_places(tmp_path):
    source = write(tmp_path / "lines.txt", "Thanks\n...\n\nYes.\n")
    cascade.stage("translate", source, output=tmp_path / "out.txt", to="fr", model=SMALL)
    assert (tmp_path / "out.txt").read_text().lower() == "merci\n...\n\noui.\n"


def test_numbers_keep_their_values(french):
    price, crowd, alone = translate(french, "it cost $12.50 in 2019", "We counted 1,500 people.", "2,500.75")
    assert re.search(r"12[.,]50.*2019", price)
    assert re.search("1\xa0500", crowd)
    assert alone == "2\xa0500,75"


def test_names_and_letters_survive_an_ascii_locale(tmp_path):
    source = write(tmp_path / "names.txt", "Zoë met Łukasz in São Paulo. Take a look.\nMy sister has a good heart.\n")
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    cli("translate", source, "--to", "fr", "--mt", SMALL, "-o", tmp_path / "out.txt", env=locale)
    names, letters = (tmp_path / "out.txt").read_bytes().decode().splitlines()
    assert re.search(r"Zoë .*Łukasz .*São Paulo\. \w", names)
    assert "cœur" in letters
    assert not re.search("⁇|<unk>|\ue000", names + letters)


@pytest.mark.parametrize("kept", ["東京", "Αθήνα", "😀", "<b>", "{x}", "</s>", "{a}{b}", "<br><br>", "{x}🎉"])
def test_what_the_model_cannot_read_is_kept(french, kept):
    (result,) = translate(french, f"She wrote {kept} on the wall.")
    assert kept in result
    assert "mur" in result


def test_real_repetition_stays_and_capitals_are_read(french):
    repeated, shouted = translate(french, "No, no, no, no, no.", "THE HOUSE IS VERY SMALL")
    assert repeated.lower().count("non") == 5
    assert "MAISON" in shouted and shouted.isupper()


def test_placeholders_addresses_and_markup_survive(french):
    lines = ["Hello {name}, you have %d new messages.", "See https://example.com/the-new-house for the house."]
    template, link, styled, long = translate(french, *lines, "The <i>house</i> is small.", "<b>It rains. We stay.</b>")
    assert re.search(r"\{name\}.* %d .*messages", template)
    assert "https://example.com/the-new-house" in link and "maison" in link
    assert "<i>maison</i>" in styled
    assert re.fullmatch(r"<b>[^<]*\. [^<]*</b>", long)


def test_a_short_reply_is_not_padded_with_inventions(french):
    assert translate(french, "No.", "Sit down, honey!", "[sighs]") == [
        "Non.",
        "Asseyez-vous, mon cœur\xa0!",
        "[soupir]",
    ]


def test_plain_gives_the_models_own_words_and_still_flags():
    lines = ["No.", "Where is the station?"]
    (reply,), (question,) = loaded(plain=True).process_batch([text(line) for line in lines])
    assert reply.text != "Non." and reply.flags
    assert "\xa0" not in question.text and "gare" in question.text


def test_a_line_in_another_language_is_copied_and_flagged(french):
    lines = [
        "Wir haben gestern den Zug nach Berlin verpasst.",
        "Мы вчера опоздали.",
        "Nous avons raté le train de nuit.",
    ]
    results = [result for (result,) in french.process_batch([text(line, language="en") for line in lines])]
    assert [result.text for result in results] == lines
    assert [result.flags for result in results] == [(Fault.LANGUAGE,), (Fault.LANGUAGE,), ()]


def test_the_model_shows_a_lost_negation_and_a_dropped_clause():
    backend = Seq2Seq(model=SMALL, source="en", target="fr")
    backend.load(Context())
    denial = Sentence("The council did not approve the plan for the new bridge.")
    long = Sentence("We went to the market in the morning, and my brother stayed at home.")
    pairs = [
        (denial, "Le conseil a approuvé le plan du nouveau pont."),
        (denial, "Le conseil n'a pas approuvé le plan du nouveau pont."),
        (long, "Nous sommes allés au marché le matin."),
    ]
    assert Checks("en", "fr", partial(likelihoods, backend)).faults(pairs) == [[Fault.NEGATION], [], [Fault.CLAUSE]]


@pytest.mark.parametrize(("formality", "pronoun"), [(None, "Sie"), ("informal", "du")])
def test_the_register_is_the_one_asked_for(formality, pronoun):
    for result in translate(loaded(to="de", formality=formality), "Where do you live?", "What did you say?"):
        assert re.search(rf"\b{pronoun}\b", result, re.IGNORECASE if formality else 0), result


def test_a_translation_that_owes_nothing_to_its_source_is_found():
    backend = Seq2Seq(model=SMALL, source="en", target="de")
    backend.load(Context())
    source = "The committee rejected the proposal for a new bridge."
    pairs = [
        (source, "Das Zimmer war sehr klein."),
        (source, "Der Ausschuss lehnte den Vorschlag für eine neue Brücke ab."),
    ]
    assert unrelated(backend, likelihoods(backend, pairs)) == [True, False]


def test_chinese_is_converted_without_a_model():
    result = cascade.stage("translate", [text("这个软件", language="zh")], to="zh_tw")
    assert [record.text for record in result] == ["這個軟體"]


def test_the_glossary_is_honoured(tmp_path):
    stage = loaded(glossary=write(tmp_path / "terms.txt", "Red House\nWill\nmouse = mulot\nSiobhán Ní Dhuibhir\n"))
    lines = ["We met at the Red House.", "Will says he will come.", "The mouse is small.", "I saw siobhán ní dhuibhir."]
    house, will, mouse, name = translate(stage, *lines)
    assert "Red House" in house
    assert will.lower().count("will") == 1
    assert "mulot" in mouse and "souris" not in mouse
    assert "Siobhán Ní Dhuibhir" in name
    assert "mulot" in stage.complete("The mouse is", "en")


def test_every_hypothesis_is_translated_and_keeps_its_source():
    words = (Word("A", 1, 1.2), Word("cat", 1.2, 1.5), Word("sleeps.", 1.5, 2))
    heard = (Hypothesis("A cat sleeps.", words, {"asr": -1}), Hypothesis("A dog eats.", scores={"asr": -3}))
    (result,) = loaded(nbest=3).process(Text(id="1", start=1, end=2, speaker="A", hypotheses=heard))
    assert (result.start, result.end, result.speaker, result.language) == (1, 2, "A", "fr")
    assert [h.source for h in result.hypotheses] == [heard[0]] * 3 + [heard[1]] * 3
    assert [h.scores["asr"] for h in result.hypotheses] == [-1] * 3 + [-3] * 3
    means = [h.scores["mt"] / h.scores["mt_length"] for h in result.hypotheses[:3]]
    assert means == sorted(means, reverse=True)


def test_alternatives_are_sought_only_where_time_is_short():
    line = "This is something that we really have to talk about."
    segments = [text(line, start=0, end=10), text(line, start=0, end=1)]
    (calm,), (rushed,) = loaded(nbest=4, reading_speed=21).process_batch(segments)
    assert (len(calm.hypotheses), len(rushed.hypotheses)) == (1, 4)
    assert rushed.text == calm.text


def test_a_result_does_not_depend_on_its_batch(french):
    lines = ["It rains.", "The committee has not yet decided what to do about the old bridge.", "Who knows the way?"]
    assert translate(french, *lines) == [translate(french, line)[0] for line in lines]


@pytest.mark.parametrize("prefix", ["", "Ma sœur", "Eh bien, la"])
def test_a_forced_prefix_starts_the_translation(french, prefix):
    result = french.complete("My sister Zoë lives in a small", "en", prefix)
    assert result.split()[: len(prefix.split())] == prefix.split()
    assert "Zoë" in result and "petit" in result


def test_a_second_model_rescores_the_list():
    source = Hypothesis("The cat sleeps.")
    options = tuple(Hypothesis(each, source=source) for each in ("Le train part.", "Le chat dort."))
    lists = [Text(id="1", language="fr", hypotheses=options)]
    (result,) = cascade.stage("rescore", lists, features={"translation": SMALL})
    assert result.text == "Le chat dort."


def test_text_in_the_target_language_is_copied(french):
    (result,) = french.process(text("Déjà vu, my friend.", language="fr"))
    assert result.text == "Déjà vu, my friend."


def test_a_pair_that_the_model_lacks_is_refused_before_any_work():
    for language, to in ((None, "es"), ("de", "fr")):
        with pytest.raises(CascadeError, match="does not translate"):
            Translate(to=to, model=SMALL).describe(Header("text", language=language), Header("text"))


def test_silence_needs_no_language():
    assert [record.text for record in cascade.stage("translate", [text()], to="en")] == [""]


def test_text_of_no_language_is_not_taken_to_be_english_already():
    with pytest.raises(CascadeError, match="--from"):
        cascade.stage("translate", [text("Bonjour.")], to="en")


def test_a_line_in_another_language_is_flagged_in_a_text_that_needs_no_translation(french):
    lines = ["Nous sommes en France depuis trois jours.", "We went to the market with them.", "Это наш дом."]
    results = [record for (record,) in french.process_batch([text(line, language="fr") for line in lines])]
    assert [result.text for result in results] == lines
    assert [result.flags for result in results] == [(), (Fault.LANGUAGE,), (Fault.LANGUAGE,)]


def test_a_bullet_or_a_dash_stays_outside_the_markup(french):
    bullet, dash = translate(french, "- **The house is small.**", "-<i>The house is small.</i>")
    assert re.fullmatch(r"- \*\*\w[^*]+\*\*", bullet) and re.fullmatch(r"-<i>\w[^<]+</i>", dash)
