import pytest
from support import text, write

import cascade
from cascade import CascadeError

TALKS = "id\tdocument\ttext\n1\tone\ta b\n2\tone\tc d\n3\ttwo\te f\n"


@pytest.fixture
def paired(tmp_path):
    def paired(reference, hypothesis, resegment=False):
        files = [
            write(tmp_path / side[0], side[1]) if isinstance(side, tuple) else side for side in (reference, hypothesis)
        ]
        score = cascade.score("wer", *files, resegment=resegment)
        return list(zip(score.references, score.hypotheses, strict=True))

    return paired


def test_by_id_in_any_order_and_case(paired):
    assert paired(("r.trn", "a (U-1)\nb (u-2)\n"), ("h.tsv", "id\ttext\nu-2\ty\nu-1\tx\n")) == [("a", "x"), ("b", "y")]


def test_by_line(paired):
    assert paired(("r.trn", "a (1)\nb (2)\n"), ("h.txt", "\ny\n")) == [("a", ""), ("b", "y")]


@pytest.mark.parametrize(
    ("hypothesis", "message"),
    [
        (("h.trn", "a b (1)\ne f (3)\n"), r"h\.trn lacks 1 .*: 2"),
        (("h.trn", "a (1)\nb (2)\nc (3)\nd (4)\n"), r"r\.tsv lacks 1 .*: 4"),
        (("h.trn", ""), "lacks 3"),
        (("h.txt", "a b\nc d\n"), "has 3 rows but .* has 2.*--resegment"),
        ([text("a b c d", id="one-1", document="one")], "lacks 1 of the other file's documents: two"),
    ],
)
def test_nothing_is_dropped(paired, hypothesis, message):
    with pytest.raises(CascadeError, match=message):
        paired(("r.tsv", TALKS), hypothesis)


def test_segments_go_back_into_their_rows(paired):
    pieces = [text("a", id="1-1", row="1"), text("b", id="1-2", row="1"), text("c", id="2", row="2")]
    assert paired(("r.txt", "a b\nc\n"), pieces) == [("a b", "a b"), ("c", "c")]


def test_whole_recordings_are_scored_by_document_or_resegmented(paired):
    sentences = [text(words, id=words, document=talk) for talk, words in (("two", "e"), ("one", "a"), ("one", "b c x"))]
    assert paired(("r.tsv", TALKS), sentences) == [("a b c d", "a b c x"), ("e f", "e")]
    assert paired(("r.tsv", TALKS), sentences, True) == [("a b", "a b"), ("c d", "c x"), ("e f", "e")]


@pytest.mark.parametrize("lines", ["a\nb c d e\nx\nf\n", "a b c d\ne x f\n"], ids=["one stream", "a line a talk"])
def test_resegmenting_plain_text(paired, lines):
    assert paired(("r.tsv", TALKS), ("h.txt", lines), True) == [("a b", "a b"), ("c d", "c d"), ("e f", "e x f")]


def test_resegmenting_text_that_names_its_talks_against_a_reference_that_does_not(paired):
    assert paired(("r.txt", "a\nb c d e f\n"), ("h.tsv", TALKS), True) == [("a", "a"), ("b c d e f", "b c d e f")]


def test_words_go_to_segments_by_time_and_ignored_regions_go(paired):
    stm = "f A s 0 1 a\nf A s 1 2 IGNORE_TIME_SEGMENT_IN_SCORING\nf A s 3 4 <O> b\n"
    ctm = "f A 1.5 .2 noise\nf A 0.7 .4 a\nf A 2.5 .2 early\nf A 9 .2 late\n"
    assert paired(("r.stm", stm), ("h.ctm", ctm)) == [("a", "a"), ("b", "early late")]


@pytest.mark.parametrize("reference", [("r.trn", "a (f)\nb (g)\n"), ("r.stm", "f 1 s 0 1 a\ng 1 s 0 1 b\n")])
def test_a_recording_that_a_ctm_file_lacks_is_deleted_with_a_warning(paired, reference, caplog):
    assert paired(reference, ("h.ctm", "f 1 0 1 a\n")) == [("a", "a"), ("b", "")]
    assert "has no words for g" in caplog.text


def test_stm_output_against_a_manifest(paired):
    stm = "one 1 s 0 1 a\none 1 s 1 2 b c d\ntwo 1 s 0 1 e\n"
    assert paired(("r.tsv", TALKS), ("h.stm", stm)) == [("a b c d", "a b c d"), ("e f", "e")]


def test_a_table_of_a_recordings_sentences_against_its_transcript(paired):
    assert paired(("r.trn", "a b c (one)\ne f (two)\n"), ("h.tsv", TALKS)) == [("a b c", "a b c d"), ("e f", "e f")]


@pytest.mark.parametrize("lines", ["c d (2)\na (1)\nb (3)\n", "a (x)\nc d b (y)\n", "a c d b (1)\n"])
def test_resegmenting_rows_with_ids_but_no_talks(paired, lines):
    expected = [("a c", "a c"), ("d", "d"), ("b", "b")]
    assert paired(("r.trn", "a c (1)\nd (2)\nb (3)\n"), ("h.trn", lines), True) == expected
