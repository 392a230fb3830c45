import math

import pytest
import sacrebleu
from support import text, write

import cascade
from cascade import Hypothesis, Lattice, Text
from cascade.records import Arc
from cascade_stages.alternatives.risk import chrf_risks

SHARES = {"a x": 0.4, "b y": 0.32, "b z": 0.28}


def only(stage, records, **options):
    (result,) = cascade.stage(stage, records, **options)
    return result


def test_scales_penalty_and_beam_change_the_best_path():
    lattice = [Lattice(id="1", arcs=(Arc(0, 1, "a", -1, -2), Arc(0, 2, "ab", -3, -1.5), Arc(1, 2, "b", -1, -1)))]
    assert [h.text for h in only("best", lattice, nbest=5).hypotheses] == ["ab", "a b"]
    assert only("best", lattice, lm_scale=0.1).text == only("best", lattice, word_penalty=1).text == "a b"
    assert only("best", lattice, acoustic_scale=3).text == "a b"
    assert only("best", lattice, beam=0.1, lattice=True).arcs == (Arc(0, 1, "ab", -3, -1.5),)


def test_consensus_takes_the_likeliest_words_not_the_likeliest_path(tmp_path):
    a, y, z = map(math.log, SHARES.values())
    path = write(
        tmp_path / "a.plf", f"((('a',{a},1),('b',{y},2),('b',{z},3),),(('x',0,3),),(('y',0,2),),(('z',0,1),),)"
    )
    assert only("best", path).text == "a x"
    assert [(word.text, word.confidence) for word in only("consensus", path).best.words] == [("b", 0.6), ("x", 0.4)]
    assert [arc.word for arc in only("consensus", path, network=True).arcs] == ["b", "a", "x", "y", "z"]


@pytest.mark.parametrize(("score", "last"), [("asr", ("sat", 0.32)), ("mt", ("sits", 0.28))], ids=["wer", "chrf"])
def test_a_list_is_ranked_by_risk(score, last):
    texts = {"wholly other words": 0.4, "the cat sat": 0.32, "the cat sits": 0.28}
    row = Text(id="1", hypotheses=tuple(Hypothesis(text, scores={score: math.log(p)}) for text, p in texts.items()))
    best = only("consensus", [row]).best
    assert [(word.text, word.confidence) for word in best.words] == [("the", 0.6), ("cat", 0.6), last]
    assert only("consensus", [row], sharpness=50).text == "wholly other words"


def test_chrf_is_sacrebleus():
    pair = ["Le chat, le chat dort.", "Le chat noir dormait là."]
    assert 100 * (1 - chrf_risks(pair, [0, 1])[0]) == pytest.approx(sacrebleu.sentence_chrf(pair[0], pair[1:]).score)


@pytest.mark.parametrize("stage", ["best", "consensus"])
def test_nothing_said_stays_nothing(stage):
    assert only(stage, [Lattice(id="1", row="1")]).hypotheses == only(stage, [text(row="1")]).hypotheses == ()
