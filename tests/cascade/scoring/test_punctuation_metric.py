import pytest
from support import text

import cascade


def score(reference, hypothesis, **options):
    return cascade.score("punctuation", ref=[text(reference)], hyp=[text(hypothesis)], **options)


def test_rates_for_each_mark():
    result = score("Well, yes, it is. Is it? No.", "Well, yes it is. Is it. No.")
    marks = {row["mark"]: (row["precision"], row["recall"], row["count"]) for row in result.details["marks"]}
    assert marks == {"comma": (100, 50, 2), "period": (pytest.approx(200 / 3), 100, 2), "question": (0, 0, 1)}
    assert result.score == pytest.approx(200 * 3 / 9)


@pytest.mark.parametrize(
    "hypothesis", ["We came hope. Then, we slept.", "We came. Then, we slept.", "We uh came on home. Then, slept."]
)
def test_misrecognised_words_cost_nothing(hypothesis):
    assert score("We came home. Then, we slept.", hypothesis).score == 100


def test_inventories():
    reference, hypothesis = 'He said: "Go!"', "He said, Go."
    assert score(reference, hypothesis).score == 100
    assert score(reference, hypothesis, marks="main").score == 0
    assert score(reference, "He said: Go!", marks="all").score == pytest.approx(200 * 2 / 6)


def test_capitals_must_be_spelt_right():
    assert score("Ann has an iPhone.", "Ann has an Iphone.").details["case_f1"] == 50
