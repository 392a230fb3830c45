"""Counts against those of NIST's own program, and of the results that it ships with."""

import random
import re
import shutil
import subprocess

import pytest
from support import data, write

import cascade
from cascade.scoring import align, network
from cascade.scoring.wer import COUNTS

needs_sclite = pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")
BOTH = {"fragments": True, "optional": True}
PARTS = ["all", "file1", "file1chanA", "file1chanb", "file2", "file2chanA", "file2chanB"]
MISSING = enumerate([*(f"-miss{part}" for part in PARTS), ""], 2)
CASES = [
    ("test1", "csrnab.ref", "csrnab.hyp", {}),
    ("test3", "lvc_ref.stm", "lvc_hyp.ctm", {}),
    ("test3a", "lvc_refe.stm", "lvc_hyp.ctm", {}),
    ("test6", "mand_ref.stm", "mand_hyp.ctm", {"language": "zh"}),
    ("test7", "tests.ref", "tests.hyp", BOTH),
    ("test7_r", "tests.hyp", "tests.ref", BOTH),
    ("test7_noD", "tests.ref", "tests.hyp", {"fragments": True}),
    *((f"test7-utf8-{n}bytes", f"tests.ref.utf8-{n}bytes", f"tests.hyp.utf8-{n}bytes", BOTH) for n in (2, 3, 4)),
    ("test15_a", "test.cantonese.stm", "test.cantonese.ctm", {}),
    ("test15_c", "test.turkish.ref", "test.turkish.hyp", {"case": "all", "language": "tr"}),
    ("test15_d", "test.ukranian.ref", "test.ukranian.hyp", {"case": "all"}),
    *((f"test16_{n}", "stm2ctm_missing.ref.stm", f"stm2ctm_missing.hyp{part}.ctm", {}) for n, part in MISSING),
    ("test17", "test.vietnamese.ref.trn", "test.vietnamese.hyp.trn", {"case": "all"}),
]


def counts(score):
    return [score.details[name] for name in COUNTS]


def summed(table):
    return [int(n) for n in re.search(r"\| *Sum *\|[^|]*\|([^|]*)", table)[1].split()[:4]]


def sclite(ref, hyp, *flags, report="rsum"):
    ref_format, hyp_format = ("stm", "ctm") if ref.suffix == ".stm" else ("trn", "trn")
    command = ["sctk", "sclite", "-r", ref, ref_format, "-h", hyp, hyp_format, "-i", "spu_id", *flags]
    return subprocess.run([*command, "-o", report, "stdout"], capture_output=True, check=True).stdout.decode("latin-1")


def assert_same_by_segment(tmp_path, pairs, *flags, metric="wer", **options):
    ref, hyp = (
        write(tmp_path / f"{side}.trn", "".join(f"{pair[side]} (s-{n:05})\n" for n, pair in enumerate(pairs)))
        for side in (0, 1)
    )
    theirs = re.findall(r"Scores: \(#C #S #D #I\) (.*)", sclite(ref, hyp, *flags, report="pralign"))
    ours = cascade.score(metric, ref, hyp, **options).statistics
    assert [pair for pair, a, b in zip(pairs, ours, theirs, strict=True) if a != tuple(map(int, b.split()))] == []


@pytest.mark.parametrize(("case", "ref", "hyp", "options"), CASES, ids=[case[0] for case in CASES])
def test_results_that_sclite_ships(case, ref, hyp, options):
    folder = data("formats/sclite")
    expected = summed((folder / "base" / f"{case}.raw").read_text("latin-1"))
    assert counts(cascade.score("wer", folder / ref, folder / hyp, **options)) == expected


@needs_sclite
@pytest.mark.parametrize(
    ("metric", "ref", "hyp", "flags", "options"),
    [
        ("wer", "tests.ref", "tests.hyp", "", {}),
        ("wer", "tests.ref", "tests.hyp", "-D", {"optional": True}),
        ("wer", "tests.ref.utf8-1bytes", "tests.hyp.utf8-1bytes", "-F -D -e utf-8", BOTH),
        ("wer", "lvc_ref.stm", "lvc_hypc.ctm", "", {}),
        ("wer", "lvc_refm.stm", "lvc_hypm.ctm", "", {}),
        ("wer", "lvc_ref.stm", "lvc_hyp.ctm", "-F -D", BOTH),
        ("wer", "test.ukranian.ref", "test.ukranian.hyp", "-e utf-8", {}),
        ("wer", "lvc_refr.stm", "lvc_hypr.ctm", "", {}),
        ("wer", "demo.ref.txt", "demo.hyp.txt", "-s", {"case": "keep"}),
        ("wer", "csrnab1.ref", "csrnab1.hyp", "", {}),
        ("cer", "csrnab1.ref", "csrnab1.hyp", "-c", {}),
        ("cer", "csrnab.ref", "csrnab.hyp", "-c", {}),
        ("cer", "mand_ref.stm", "mand_hyp.ctm", "-e gb -c", {"language": "zh"}),
        ("cer", "mand_ref.stm", "mand_hyp.ctm", "-e gb -c NOASCII", {"language": "zh", "ascii_words": True}),
        ("cer", "mand_ref.stm", "mand_hyp.ctm", "-e gb -c DH", {"language": "zh", "hyphens": False}),
        (
            "cer",
            "test.cantonese.stm",
            "test.cantonese.ctm",
            "-e utf-8 -c NOASCII DH",
            {"ascii_words": True, "hyphens": False},
        ),
    ],
)
def test_other_settings_on_its_files(metric, ref, hyp, flags, options):
    ref, hyp = data("formats/sclite") / ref, data("formats/sclite") / hyp
    assert counts(cascade.score(metric, ref, hyp, **options)) == summed(sclite(ref, hyp, *flags.split()))


def test_words_for_a_recording_without_reference_are_refused():
    folder = data("formats/sclite")
    with pytest.raises(cascade.CascadeError, match="has no reference for"):
        cascade.score("wer", folder / "stm2ctm_missing.ref.stm", folder / "stm2ctm_missing.hyp-extra.ctm")


@needs_sclite
def test_ten_thousand_random_pairs(tmp_path):
    draw = random.Random(0)

    def sentence():
        return " ".join(draw.choices("abcdeFGf"[: draw.randint(2, 8)], k=draw.randrange(16)))

    assert_same_by_segment(tmp_path, [(sentence(), sentence()) for _ in range(10_000)])


@needs_sclite
def test_long_pairs_are_aligned_block_by_block(tmp_path, monkeypatch):
    monkeypatch.setattr(align, "_BLOCK", 16)
    draw = random.Random(1)
    pairs = [[" ".join(draw.choices("abcdefgh", k=draw.randrange(300))) for _ in "ab"] for _ in range(30)]
    assert_same_by_segment(tmp_path, pairs)


@needs_sclite
@pytest.mark.parametrize(("small", "count"), [(20_000, 1500), (0, 150)])
def test_random_networks(tmp_path, monkeypatch, small, count):
    monkeypatch.setattr(network, "_SMALL", small)
    draw = random.Random(2)

    def words(most, depth=0):
        return " ".join(word(depth) for _ in range(draw.randint(1, most)))

    def word(depth):
        if depth < 2 and draw.random() < 0.2:
            branches = ("@" if draw.random() < 0.2 else words(2, depth + 1) for _ in range(draw.randint(2, 3)))
            return f"{{ {' / '.join(branches)} }}"
        return draw.choice(["a", "b", "c", "ab", "bc", "(a)", "(c)", "a-", "-c", "(b-)"])

    assert_same_by_segment(tmp_path, [(words(7), words(7)) for _ in range(count)], "-F", "-D", **BOTH)


@needs_sclite
def test_a_real_recogniser(tmp_path):
    folder = data("text/librispeech-nbest")
    cascade.convert(folder / "dev-other", tmp_path / "best.trn")
    ours = cascade.score("wer", folder / "dev-other.ref.trn", folder / "dev-other")
    assert counts(ours) == summed(sclite(folder / "dev-other.ref.trn", tmp_path / "best.trn"))
    assert (round(ours.score, 1), round(ours.details["oracle"], 1)) == (3.6, 2.0)


@needs_sclite
@pytest.mark.parametrize(("ref", "hyp"), [("csrnab.ref", "csrnab.hyp"), ("lvc_ref.stm", "lvc_hyp.ctm")])
def test_mapping_rules(tmp_path, ref, hyp):
    folder = data("formats/sclite")
    glm = folder / "en20030506.glm"
    for role, name in (("ref", ref), ("hyp", hyp)):
        format = name[-3:] if name[-3:] in ("stm", "ctm") else "trn"
        command = ["sctk", "csrfilt.sh", "-i", format, "-t", role, glm]
        done = subprocess.run(command, input=(folder / name).read_bytes(), capture_output=True, check=True)
        (tmp_path / name).write_bytes(done.stdout)
    ours = cascade.score("wer", folder / ref, folder / hyp, glm=glm, **BOTH)
    assert counts(ours) == summed(sclite(tmp_path / ref, tmp_path / hyp, "-F", "-D"))
