import pytest
from support import text

from cascade import Hypothesis, Text, Word
from cascade_stages.text.disfluencies import Disfluencies


def tidied(line, language="en"):
    [segment] = Disfluencies().process(text(line, language=language))
    return segment.text


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("So um we took the uh late train.", "So we took the late train."),
        ("Uh, we took, um, the late train, uh.", "We took the late train."),
        ("Well, uh, I stayed, um, but she left.", "Well, I stayed, but she left."),
        ("Fine. Um. Uh, iPhones are dear, er?", "Fine. iPhones are dear?"),
        ('He said, "Um, who cares, uh."', 'He said, "Who cares."'),
        ("Um.", ""),
        ("I'm I'm I wasn't there, and we've we never met.", "I wasn't there, and we never met."),
        ("The the house is is small, and, and I, uh, I like it.", "The house is small, and I like it."),
        ("We know that that we we we can't win.", "We know that we can't win."),
        ("It was, it was in the in the box.", "It was in the box."),
        ("They are going to going to leave in, in, in the spring.", "They are going to leave in the spring."),
        ("It is com more difficult, s so we wai- left.", "It is more difficult, so we left."),
        ("Th-the l- late train, I-I think.", "The late train, I think."),
        ("We are focusing on on solid solid growth in, in Q3.", "We are focusing on solid growth in Q3."),
        ("And it it's late, so we're, we haven't left.", "And it's late, so we haven't left."),
        ("It comes from my, from the cost on a, on an annual level.", "It comes from the cost on an annual level."),
        ("Those are, are factored in terms of, in terms of price.", "Those are factored in terms of price."),
        ("so uh i i think the the bus left", "so i think the bus left"),
    ],
)
def test_it_removes_disfluencies_and_closes_the_sentence_up(said, meant):
    assert tidied(said) == meant


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "No, no, no, she had had a very, very long day."),
        ("en", "no no no it was very very far"),
        ("en", "I assume that that feeling stays, and what it is is fear."),
        ("en", "When I saw it, it was gone. When I run, I run fast. I know, I know."),
        ("en", "It went on and on and on, a millionth of a millionth of a second."),
        ("en", "They moved in in May. Look at at least two. Thank you, thank you."),
        ("en", "Uh-huh. Uh oh, the ER is 5 mm from Bora Bora. Dial five five one."),
        ("en", 'An ad for pre- and post-war non- GAAP dot com firms, en route, said "um" so-so.'),
        ("en", "Take vitamin A a day, and re-read plan b before the T-test."),
        ("en", "If you do that, that's fine. If you want change change it. It is what we focus on on Mondays."),
        ("en", "The teachers I talk to to get help saw a Mola mola, a long long time ago, in twenty twenty."),
        ("en", "Look for the for loop in an in vitro test. If you can, can you come?"),
        ("en", "Er kommt morgen um sieben nach Hause."),
        ("de", "Er sah um acht die Frau, die die Zeitung las, am Ein- und Ausgang, und und und."),
        ("fr", "Nous nous levons encore et encore et encore\u00a0; vous vous couchez\u00a0!"),
        ("pt", "Um dia vi um gato."),
        ("nl", "Ik denk dat dat er niet is."),
        (None, "Er ist um acht da."),
        ("zh", "我们 看看 吧。"),
    ],
)
def test_what_could_be_meant_stays(language, line):
    assert tidied(line, language) == line


@pytest.mark.parametrize(
    ("language", "said", "meant"),
    [
        ("de", "Ähm, ich ich komme, äh, um acht.", "Ich komme um acht."),
        ("fr", "Euh, je je viens, euh, demain.", "Je viens demain."),
        ("es", "Eh, el el tren llega, ¿eh?", "El tren llega, ¿eh?"),
        (None, "So um we took the the train that you have.", "So we took the train that you have."),
    ],
)
def test_other_languages_have_their_own(language, said, meant):
    assert tidied(said, language) == meant


def test_times_and_every_hypothesis_are_kept():
    def heard(line):
        return Hypothesis(line, tuple(Word(word, n, n + 1) for n, word in enumerate(line.split())), {"asr": -1})

    lines = ("Uh, we we left.", "We left.", "Um, he left.")
    [segment] = Disfluencies().process(Text(id="1", language="en", hypotheses=tuple(map(heard, lines))))
    assert [hypothesis.text for hypothesis in segment.hypotheses] == ["We left.", "He left."]
    assert segment.best.words == (Word("We", 2, 3), Word("left.", 3, 4))
    assert segment.best.scores == {"asr": -1}


@pytest.mark.parametrize(
    ("confidence", "kept"), [(0.3, "Well at best."), (0.9, "Well k at best."), (None, "Well k at best.")]
)
def test_a_lone_letter_goes_if_the_recogniser_doubted_it(confidence, kept):
    heard = Hypothesis("").with_words([Word("Well"), Word("k", confidence=confidence), Word("at"), Word("best.")])
    [segment] = Disfluencies().process(Text(id="1", language="en", hypotheses=(heard,)))
    assert segment.text == kept
