from pathlib import Path

import pytest
from support import text, write

import cascade
from cascade import CascadeError, Hypothesis, Text, Word


def test_lines_come_back_in_place_with_their_times():
    words = (Word("teh", 1, 2), Word("cat", 2, 3))
    segments = [Text(id="a", row="r", speaker="s", hypotheses=(Hypothesis("teh cat", words),)), text(id="b", row="r")]
    first, second = cascade.stage("command", segments, run="sed s/teh/the/")
    assert (first.id, first.row, first.speaker, first.best.words[0]) == ("a", "r", "s", Word("the", 1, 2))
    assert second.text == ""


def test_rows_may_come_back_in_any_order_through_files():
    run = "(head -1 {input}; tail -n +2 {input} | sort -r) > {output}"
    result = cascade.stage("command", [text("x", id="a"), text("y", id="b")], run=run, reads="tsv", writes="tsv")
    assert [(segment.id, segment.text) for segment in result] == [("a", "x"), ("b", "y")]


def test_every_hypothesis_goes_through():
    result = cascade.stage("command", [text("a", "b", id="1"), text("c", id="2")], run="tr a-z A-Z")
    assert [[hypothesis.text for hypothesis in segment.hypotheses] for segment in result] == [["A", "B"], ["C"]]


def test_data_never_reaches_the_shell(plugins):
    line = "$(touch ran); `touch ran` {output}"
    [segment] = cascade.stage("command", write(Path("$(touch ran).txt"), line), run="cat {input}")
    assert segment.text == line
    assert not Path("ran").exists()


def test_it_runs_beside_the_recipe_and_again_when_its_script_changes(plugins):
    recipe = write(Path("sub/r.yaml"), "inputs: {text: text}\nsteps:\n  a: {stage: command, run: sh my.sh}")
    for word in ("old", "new"):
        write(Path("sub/my.sh"), f"echo {word}")
        assert [segment.text for segment in cascade.run(recipe, {"text": [text("a")]}).output] == [word]


@pytest.mark.parametrize(("run", "message"), [("echo why >&2; exit 3", "code 3: why"), ("head -1", "2 rows but .* 1")])
def test_a_failure_says_why(run, message):
    with pytest.raises(CascadeError, match=message):
        cascade.stage("command", [text("x", id="a"), text("y", id="b")], run=run)
