"""Output as ESPnet, fairseq and Whisper leave it, against a test set whose talks are not in the order of their ids."""

import random
from itertools import groupby

import pytest
from support import data, write

import cascade
from cascade import CascadeError

DRAW = random.Random(0)
TALKS = {
    talk: [" ".join(f"w{DRAW.randrange(300)}" for _ in range(12)) + "." for _ in range(20)] for talk in (779, 69, 805)
}
SORTED = [(talk, line) for talk in sorted(TALKS) for line in TALKS[talk]]


def lines(path, texts):
    return write(path, "".join(f"{text}\n" for text in texts))


def halves(line):
    return " ".join(line.split()[:5]), " ".join(line.split()[5:])


@pytest.fixture
def reference(tmp_path):
    docs = (f'<doc docid="{talk}"><seg>{"</seg><seg>".join(said)}</seg></doc>' for talk, said in TALKS.items())
    return lines(tmp_path / "tst.xml", docs)


@pytest.mark.parametrize("plain", [False, True], ids=["xml", "reference without talks"])
@pytest.mark.parametrize(
    "output",
    [[half for _, line in SORTED for half in halves(line)], [" ".join(TALKS[talk]) for talk in sorted(TALKS)]],
    ids=["cut anew", "a line a talk"],
)
def test_talks_without_ids_are_matched_by_content(tmp_path, reference, plain, output, caplog):
    if plain:
        reference = lines(tmp_path / "tst.txt", (line for said in TALKS.values() for line in said))
    assert cascade.score("wer", reference, lines(tmp_path / "out.txt", output), resegment=True).score == 0
    assert "matched by content" in caplog.text


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (DRAW.sample([line for _, line in SORTED], len(SORTED)), "sentences in another order"),
        ([" ".join(line for _, line in SORTED)], "give each talk a line of its own"),
    ],
)
def test_an_order_that_cannot_be_mended_is_refused(tmp_path, reference, output, message):
    with pytest.raises(CascadeError, match=message):
        cascade.score("wer", reference, lines(tmp_path / "out.txt", output), resegment=True)


@pytest.mark.parametrize("width", [9, 40, 100_000], ids=["short lines", "long lines", "a line a talk"])
def test_the_order_of_a_poor_systems_talks_does_not_change_its_score(tmp_path, width):
    said = cascade.stage("best", data("text/ted-en-fr/xml/dev2010.fr.xml"))
    reference, draw = lines(tmp_path / "ref.txt", (row.text for row in said)), random.Random(0)
    talks = [
        [word if draw.random() < 0.6 else "le" for row in rows for word in row.text.split()]
        for _, rows in groupby(said, lambda row: row.document)
    ]

    def score(talks):
        output = (" ".join(words[n : n + width]) for words in talks for n in range(0, len(words), width))
        return cascade.score("wer", reference, lines(tmp_path / "out.txt", output), resegment=True).score

    assert score(draw.sample(talks, len(talks))) == pytest.approx(score(talks), abs=0.1)


def test_real_output_in_another_order_scores_as_it_does_with_talk_ids(tmp_path):
    reference = data("text/ted-en-fr/xml/tst2010.en.xml")
    heard = cascade.stage("best", data("text/ted-en-fr/tst2010.asr-5best.json.gz"))
    assert cascade.score("wer", reference, heard, resegment=True, normalise="english").score < 4


def test_lines_in_another_order_are_scored_as_asked_with_a_warning(tmp_path, reference, caplog):
    in_order = lines(tmp_path / "a.txt", (halves(line)[0] for said in TALKS.values() for line in said))
    cascade.score("bleu", reference, in_order)
    assert not caplog.text
    assert cascade.score("bleu", reference, lines(tmp_path / "b.txt", (line for _, line in SORTED))).score < 40
    assert "little in common" in caplog.text


def test_espnets_ids_name_their_talks(tmp_path, reference):
    rows = [f"ted_{talk:05}_{n:07}_{n + 1:07} {line}" for n, (talk, line) in enumerate(SORTED)]
    assert cascade.score("wer", reference, lines(tmp_path / "text", rows)).score == 0
    with pytest.raises(CascadeError, match=r"20 rows in talk 69 but .* has 19"):
        cascade.score("wer", reference, lines(tmp_path / "text", rows[1:]))
    with pytest.raises(CascadeError, match="lacks 1 of the other file's documents: 69"):
        cascade.score("wer", reference, lines(tmp_path / "text", rows[20:]), resegment=True)


@pytest.mark.parametrize("name", ["IWSLT.tst2010.talkid{}.txt", "{}.en.txt"])
@pytest.mark.parametrize("resegment", [False, True])
def test_a_folder_with_a_file_for_each_talk_is_one_system(tmp_path, reference, name, resegment):
    for talk, said in TALKS.items():
        file = lines(tmp_path / "out" / name.format(talk), (half for line in said for half in halves(line)))
        write(file.with_suffix(".srt"), "1\n00:00:01,000 --> 00:00:02,000\nnot read twice\n")
    score = cascade.score("wer", reference, tmp_path / "out", resegment=resegment)
    assert (score.score, len(score.ids)) == (0, 60 if resegment else 3)


def test_fairseqs_log_is_put_in_order(tmp_path):
    log = ["S-1\tb", "H-1\t-0.5\t▁de ux", "D-1\t-0.5\tdeux", "P-1\t-0.5", "H-0\t-1\t▁un", "D-0\t-1\tun", "BLEU4 = 1"]
    reference = lines(tmp_path / "ref.txt", ["un", "deux"])
    assert cascade.score("wer", reference, lines(tmp_path / "generate-test.txt", log)).hypotheses == ("un", "deux")
    with pytest.raises(CascadeError, match="lacks sentence 0"):
        cascade.score("wer", reference, lines(tmp_path / "generate-test.txt", log[:4]))


@pytest.mark.parametrize(
    "tokenised",
    ["C&apos; est fini , merci .", "C' est fi@@ ni , merci .", "▁C ' est ▁fi ni , ▁merci ."],
    ids=["moses", "bpe", "sentencepiece"],
)
def test_tokenised_output_is_pointed_out_and_can_be_undone(tmp_path, tokenised, caplog):
    files = lines(tmp_path / "ref.fr", ["C'est fini, merci."]), lines(tmp_path / "out.fr", [tokenised])
    assert cascade.score("bleu", *files).score < 60 and "set detokenize=true" in caplog.text
    score = cascade.score("bleu", *files, detokenize=True)
    assert score.score == pytest.approx(100) and "detokenize:yes" in score.signature


def test_punctuation_on_one_side_only_is_pointed_out(tmp_path, reference, caplog):
    output = lines(tmp_path / "out.txt", (line.rstrip(".") for said in TALKS.values() for line in said))
    assert cascade.score("wer", reference, output, normalise="basic").score == 0 and not caplog.text
    assert cascade.score("wer", reference, output).score > 0 and "normalise=basic" in caplog.text
