import re

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support import data, text, write

import cascade
from cascade import CascadeError, Cue
from cascade.formats import Source, formats

SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>She turned
the offer</i>

2
00:00:03,000 --> 00:00:04,000
down, said <font color="red">Zoë</font>.

"""
VTT = """WEBVTT
Language: en

STYLE
::cue(.loud) { color: red }

opening
00:00:01.000 --> 00:00:02.500 line:0 align:start
<v Ann><c.loud>Tom &amp; Jerry</c>

"""
ASS = """[Script Info]
ScriptType: v4.00+
PlayResX: 1280

[V4+ Styles]
Format: Name, Fontname, Fontsize
Style: Sign,Georgia,31

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Sign,,0,0,0,,check this
Dialogue: 2,0:00:01.00,0:00:02.50,Sign,Ann,0,0,40,,{\\pos(10,20)\\i1}Hello,\\Nworld
Dialogue: 0,0:00:01.00,0:00:02.50,Sign,,0,0,0,,{\\p1}m 0 0 l 9 9
"""
INVALID = {
    "empty.vtt": 1,
    "invalid.vtt": 1,
    "invalid_format1.srt": 1,
    "invalid_format2.srt": 1,
    "invalid_format3.srt": 2,
    "invalid_format4.srt": 1,
    "invalid_timeframe.srt": 6,
    "invalid_timeframe.vtt": 6,
    "invalid_timeframe_in_cue_text.vtt": 7,
    "missing_timeframe.srt": 6,
    "missing_timeframe.vtt": 6,
}
HOSTILE = ["<script>alert(1)</script>", "a --> b <i>c", "{\\an8}up \\N there", "=SUM(A1) &amp; <eob>", "12"]


def read(path, kind="subtitles", language=None):
    return list(formats()[path.suffix[1:]].read(Source(path, "talk", kind, language)))


def written(records, format):
    return "".join(formats()[format].write(records))


def cue(*lines, **fields):
    return Cue(**{"id": "1", "start": 1.0, "end": 2.0, "lines": lines, **fields})


@pytest.mark.parametrize(("format", "content"), [("srt", SRT), ("vtt", VTT)])
def test_a_file_is_written_back_as_it_was(tmp_path, format, content):
    assert written(read(write(tmp_path / f"a.{format}", content)), format) == content


def test_new_text_takes_the_old_styling(tmp_path):
    first, second = read(write(tmp_path / "a.srt", SRT))
    assert first.lines == ("She turned", "the offer")
    cues = [replace(first, lines=("Elle a refusé",)), replace(second, lines=("l'offre, dit Zoë.",))]
    assert "\n{\\an8}<i>Elle a refusé</i>\n" in written(cues, "srt")
    assert 'dit <font color="red">Zoë</font>.\n' in written(cues, "srt")
    assert "\n<i>Elle a refusé</i>\n" in written(cues, "vtt")
    assert ",{\\an8}{\\i1}Elle a refusé{\\i0}\n" in written(cues, "ass")


def test_vtt_keeps_voices_settings_and_styles(tmp_path):
    [first] = read(write(tmp_path / "a.vtt", VTT))
    assert (first.speaker, first.lines) == ("Ann", ("Tom & Jerry",))
    translated = written([replace(first, lines=("Tom et Jerry",), language="fr")], "vtt")
    assert translated == VTT.replace("&amp;", "et").replace("Language: en", "Language: fr")


def test_ass_keeps_styles_comments_and_drawings(tmp_path):
    comment, line, drawing = read(write(tmp_path / "a.ass", ASS))
    assert (comment.lines, line.lines, line.speaker, drawing.lines) == ((), ("Hello,", "world"), "Ann", ())
    script = pysubs2.SSAFile.from_string(written([comment, replace(line, lines=("Salut",)), drawing], "ass"))
    assert (script.info["PlayResX"], script.styles["Sign"].fontname) == ("1280", "Georgia")
    assert [event.text for event in script] == ["check this", "{\\pos(10,20)}{\\i1}Salut{\\i0}", "{\\p1}m 0 0 l 9 9"]
    assert (script[0].is_comment, script[1].layer, script[1].marginv, script[1].style) == (True, 2, 40, "Sign")
    assert written([comment, line, drawing], "srt").endswith("02,500\nAnn: <i>Hello,\nworld</i>\n\n")


def test_cues_as_text_have_timed_words_and_no_rows(tmp_path):
    first, _ = read(write(tmp_path / "a.srt", SRT), "text")
    assert (first.text, first.row, first.start, first.end) == ("She turned the offer", None, 1.0, 2.5)
    assert (first.best.words[0].start, first.best.words[-1].end) == (1.0, 2.5)


def test_timed_text_is_a_cue_a_segment_and_untimed_text_is_refused():
    assert written([text("Hi.", start=3661.5, end=3662, speaker="S1")], "vtt").endswith(
        "01:01:01.500 --> 01:01:02.000\n<v S1>Hi.\n\n"
    )
    with pytest.raises(CascadeError, match="has no times"):
        written([text("Hi.")], "srt")


def test_eob_text_has_a_line_for_each_row(tmp_path):
    content = "a b <eol> c <eob> d <eob>\n\ne <eob>\n"
    path = write(tmp_path / "a.eob", content)
    assert [cue.lines for cue in read(path)] == [("a b", "c"), ("d",), (), ("e",)]
    assert [row.text for row in read(path, "text")] == ["a b c d", "", "e"]
    assert written(read(path), "eob") == content


@pytest.mark.parametrize("format", ["srt", "vtt", "ass", "eob", "ttml"])
def test_text_that_looks_like_markup_stays_text(tmp_path, format):
    content = written([cue(line, id=line) for line in HOSTILE], format)
    assert [cue.lines for cue in read(write(tmp_path / f"a.{format}", content))] == [(line,) for line in HOSTILE]
    if format in ("srt", "ass"):
        shown = [event.plaintext.replace("\u2060", "") for event in pysubs2.SSAFile.from_string(content, format)]
        assert shown[:3] == [*HOSTILE[:2], "｛\\an8｝up \\N there"]
    if format in ("srt", "vtt"):
        assert "<script" not in content and content.count("-->") == len(HOSTILE)


@pytest.mark.parametrize("format", ["srt", "vtt", "ass", "ttml"])
@given(
    st.lists(
        st.lists(st.sampled_from([*"ab1<>{}\\N&;-,/é", "-->", "<i>", "&lt;", "0:01.5 ", " x"]), min_size=1).map(
            lambda pieces: " ".join("".join(pieces).split())
        ),
        min_size=1,
        max_size=3,
    )
)
def test_any_text_survives_a_round_trip(tmp_path_factory, format, lines):
    path = write(tmp_path_factory.getbasetemp() / f"round.{format}", written([cue(*lines)] * 2, format))
    assert [(cue.lines, cue.start, cue.end) for cue in read(path)] == [(tuple(lines), 1.0, 2.0)] * 2


def test_srt_as_people_save_it(tmp_path):
    path = tmp_path / "a.srt"
    content = "\r\n1\r\n0:00:01.5-->0:00:02.0\r\nDéjà\r\n\r\nvu\r\n2\r\n00:00:03,000 --> 00:00:04,000 \r\ncœur"
    path.write_bytes(content.encode("cp1252"))
    assert [(cue.start, cue.lines) for cue in read(path, language="fr")] == [(1.5, ("Déjà", "vu")), (3.0, ("cœur",))]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.srt", SRT.replace("00:00:04,000", "00:00:02,000"), 7),
        ("a.srt", SRT.replace("03,000 -->", "03,000 ->"), 7),
        ("a.vtt", SRT, 1),
        ("a.ass", SRT, 1),
        ("a.ass", ASS.replace("0:00:02.50,Sign,Ann", "soon,Sign,Ann"), 12),
        ("a.ass", ASS + "Dialogue: 0,0:00:05.00\n", 14),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, name, content, line):
    with pytest.raises(CascadeError) as error:
        read(write(tmp_path / name, content))
    assert error.value.line == line


def test_real_files_load_or_are_refused_at_their_line():
    paths = [path for path in data("formats/subtitles").rglob("*") if path.suffix in (".srt", ".vtt", ".ass")]
    refused = {}
    for path in paths:
        try:
            cues = read(path)
        except CascadeError as error:
            refused[path.name] = error.line
        else:
            content = path.read_text(encoding="utf-8")
            timings = re.findall(r"Dialogue:|-->|(?m:^[\d:]+\.\d+,)", content)
            assert len(cues) == len(timings) - (path.name == "youtube_dl.vtt"), path  # whose last cue is a repeat
    assert refused == INVALID


@pytest.mark.parametrize("start", ["1\r\n00:00:01,000 --> 00:00:02,000", "WEBVTT\n\n00:01.000 --> 00:02.000"])
def test_subtitles_saved_as_txt_are_still_subtitles(tmp_path, start):
    (tmp_path / "film.srt.txt").write_text(f"{start}\nGood morning.\n")
    cascade.convert(tmp_path / "film.srt.txt", tmp_path / "film.srt")
    assert (tmp_path / "film.srt").read_text() == "1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n\n"


def test_youtubes_sbv_is_read_as_subtitles(tmp_path):
    cascade.convert(write(tmp_path / "film.sbv", "0:00:01.000,0:00:02.000\nGood morning.\n"), tmp_path / "film.srt")
    assert (tmp_path / "film.srt").read_text() == "1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [("song.lrc", "[00:12.50]Take me home"), ("film.sub", "{25}{75}Hello."), ("film.smi", "<SAMI>\n<BODY>")],
)
def test_subtitles_without_a_reader_are_not_taken_for_prose(tmp_path, name, content):
    with pytest.raises(CascadeError, match=f"{name}:1: is subtitles in a format that Cascade does not read"):
        cascade.convert(write(tmp_path / name, content), tmp_path / "out.txt")
    cascade.convert(write(tmp_path / name, "sub@@ words"), tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "sub@@ words\n"
