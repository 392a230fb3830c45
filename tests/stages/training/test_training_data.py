from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade import CascadeError
from cascade_stages.training.noise import ErrorSampler, misspell
from cascade_stages.training.split import hold_out


@given(st.lists(st.sampled_from(["a", "A.", "b", "c", "d", "e"]), max_size=40), st.integers(0, 9))
def test_rows_with_the_same_target_stay_together(rows, seed):
    rows = [*rows, "x", "y"]
    training, development = hold_out(rows, str, seed=seed)
    assert training and development
    assert sorted(training + development) == sorted(rows)
    assert not {row.lower()[0] for row in training} & {row.lower()[0] for row in development}


def test_a_very_common_target_is_not_held_out():
    rows = ["thank you"] * 100 + [f"line {n}" for n in range(100)]
    assert all(len(hold_out(rows, str, seed=seed)[1]) == 20 for seed in range(20))


def test_one_target_is_too_little():
    with pytest.raises(CascadeError, match="too little"):
        hold_out(["yes", "Yes."], str)


def test_errors_are_sampled_at_their_real_rate():
    sampler = ErrorSampler.learn([(["the", "fair"], ["the", "fare"])] * 30 + [(["the", "fare"], ["the", "fare"])] * 90)
    noisy = sampler.corrupt(["the", "fare"] * 1000, Random(0))
    assert noisy.count("the") == 1000
    assert 200 < noisy.count("fair") < 300


def test_an_unseen_word_becomes_one_like_it():
    sampler = ErrorSampler.learn([(["cart", "elephant"], ["heart", "element"])])
    assert sampler.corrupt(["card", "xylophone"], Random(0)) == ["cart", "xylophone"]


def test_misspelling_adds_or_drops_one_letter():
    assert {len(word) for word in misspell(["flight"] * 50, 1, Random(0))} == {5, 7}
