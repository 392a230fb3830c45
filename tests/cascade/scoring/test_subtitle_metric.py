import pytest
from support import data

import cascade
from cascade import Cue


def cues(*shown, language="en"):
    return [
        Cue(id=str(n), document="talk", language=language, start=start, end=end, lines=tuple(text.split("/")))
        for n, (start, end, text) in enumerate(shown)
    ]


def test_each_limit_is_reported_with_the_cues_that_break_it():
    score = cascade.score(
        "subtitles",
        hyp=cues((0, 2, "Fine."), (2, 6, "x" * 43), (6, 7, "y" * 22), (6.5, 9, "a/b/c"), (10, 10.3, "Oh.")),
    )
    assert score.score == 80 and score.details["reading_speed_met"] == 80
    broken = [(row["cue"], row["breaks"]) for row in score.details["broken"]]
    assert broken == [(2, "line length"), (3, "reading speed"), (4, "lines, overlap"), (5, "duration")]


def test_the_script_picks_the_limits_where_the_language_is_not_known():
    assert cascade.score("subtitles", hyp=cues((0, 5, "字" * 17), language=None)).details["line_length_met"] == 0


@pytest.mark.parametrize(
    ("hypothesis", "edits"),
    [
        ([(0, 2, "One, two/THREE four."), (2, 4, "five")], 0),
        ([(0, 2, "three four/one two"), (2, 4, "five")], 2),
        ([(0, 2, "one two three four"), (2, 4, "five")], 1),
        ([(0, 2, "one two/three four"), (5, 6, "five")], 4),
        ([(0, 4, "one two/three four/five")], 1),
    ],
)
def test_suber_counts_words_breaks_shifts_and_times(hypothesis, edits):
    reference = cues((0, 2, "one two/three four"), (2, 4, "five"))
    assert cascade.score("subtitles", ref=reference, hyp=cues(*hypothesis)).score == pytest.approx(100 * edits / 8)


def test_suber_agrees_with_its_authors_tool():
    english, french = (
        data(f"formats/subtitles/hf-course/{language}/05_transformer-models-encoders.srt") for language in ("en", "fr")
    )
    # From subtitle-edit-rate 0.4.0.
    assert cascade.score("subtitles", ref=english, hyp=french).score == pytest.approx(98.026, abs=0.001)
