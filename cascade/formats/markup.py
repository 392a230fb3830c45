"""Parts a cue's text from its markup in SRT, WebVTT and ASS, and puts them together again.

`Cue.style` keeps the `markup` as it was, and the `format` that it is in.
"""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from cascade.records import Cue

_OVERRIDE = r"\{\\[^{}]*\}"
_TAGS = {
    "srt": re.compile(rf"(</?(?:[ibus]|font(?:\s[^<>]*)?)>|{_OVERRIDE})", re.IGNORECASE),
    "vtt": re.compile(r"(</?(?:(?:[ibucv]|lang|ruby|rt|font)(?:[.\s][^<>]*)?|[\d:.]+)>)", re.IGNORECASE),
    "ass": re.compile(r"(\{[^{}]*\})"),
}
_EMPHASIS = ("<i>", "<b>", "<u>")  # what every format can show
_DEEPEST = 16  # tags open at once; more are ignored
_ENTITY = r"(?:amp|lt|gt|quot|nbsp|#39);"
# SRT and ASS have no escapes. An invisible word joiner breaks up what a player would take for markup,
# and marks the full-width braces that stand in for real ones.
_JOINER = "\u2060"
_BRACES = {"{": f"｛{_JOINER}", "}": f"｝{_JOINER}"}
_LOOKS_LIKE_MARKUP = {
    "srt": re.compile(rf"<(?=\s*[/!?a-zA-Z])|-(?=->)|\\(?=[Nnh])|&(?={_ENTITY})"),
    "ass": re.compile(r"\\(?=[Nnh]|$)"),
}


@dataclass(frozen=True)
class _Run:
    text: str
    tags: tuple[str, ...] = ()  # those open around it, outermost first


def plain_lines(markup: str, format: str) -> tuple[str, ...]:
    text = "".join(run.text for run in _runs(markup, format))
    return tuple(line for raw in text.split("\n") if (line := re.sub(r"[ \t]+", " ", raw).strip()))


def render(cue: Cue, format: str) -> str:
    """A cue's text in a format. New text keeps the markup of the whole cue, and of phrases that are still there."""
    markup, origin = cue.style.get("markup", ""), cue.style.get("format", format)
    if origin == format and markup and plain_lines(markup, format) == cue.lines:
        return markup
    text = "\n".join(" ".join(line.splitlines()) for line in cue.lines if line.strip())
    runs = [run for run in _runs(markup, origin) if run.text.strip()]
    if origin != format:
        runs = [_Run(run.text, tuple(tag for tag in run.tags if tag in _EMPHASIS)) for run in runs]
    shared = [tag for tag in runs[0].tags if all(tag in run.tags for run in runs)] if runs else []
    body = ""
    for run in runs:
        own = [tag for tag in run.tags if tag not in shared]
        if own and (found := re.search(rf"(?<!\w){re.escape(run.text.strip())}(?!\w)", text)):
            body += _escape(text[: found.start()], format) + _wrap(_escape(found[0], format), own, format)
            text = text[found.end() :]
    return _placement(markup, origin, format) + _wrap(body + _escape(text, format), shared, format)


def _runs(markup: str, format: str) -> list[_Run]:
    runs, drawing = [], False
    tags: list[str] = []
    for index, piece in enumerate(_TAGS[format].split(markup)):
        if index % 2 == 0:
            if piece and not drawing and "<rt>" not in tags:
                runs.append(_Run(_unescape(piece, format), tuple(tags)))
        elif piece.startswith("{"):
            for name, value in re.findall(r"\\([ibup])(\d+)", piece):
                if name == "p":
                    drawing = value != "0"
                else:
                    tags = [tag for tag in tags if tag != f"<{name}>"] + [f"<{name}>"] * (value != "0")
        elif piece.startswith("</"):
            tags = [tag for tag in tags if _name(tag) != _name(piece)]
        elif _name(piece) not in ("", "v", "ruby") and len(tags) < _DEEPEST:
            tags.append(piece.lower() if piece.lower() in _EMPHASIS else piece)
    return runs


def _name(tag: str) -> str:
    return re.split("[^a-z]", tag.lower().lstrip("</"))[0]


def _placement(markup: str, origin: str, format: str) -> str:
    """The overrides that open a cue, but for emphasis and karaoke times, which belong to its words."""
    opening = re.match(rf"(?:{_OVERRIDE}|<[^<>]*>)*", markup)
    overrides = "".join(re.findall(_OVERRIDE, opening[0])) if opening and "vtt" not in (origin, format) else ""
    if origin != format:
        return "".join(f"{{{corner}}}" for corner in re.findall(r"\\an\d", overrides)[:1])
    return re.sub(r"\\(?:[ibu]|[kK][fo]?)\d+", "", overrides).replace("{}", "")


def _wrap(text: str, tags: Sequence[str], format: str) -> str:
    for tag in reversed(tags):
        name = _name(tag)
        text = rf"{{\{name}1}}{text}{{\{name}0}}" if format == "ass" else f"{tag}{text}</{name}>"
    return text


def _escape(text: str, format: str) -> str:
    if format == "vtt":
        return html.escape(text, quote=False)
    text = _LOOKS_LIKE_MARKUP[format].sub(rf"\g<0>{_JOINER}", text).translate(str.maketrans(_BRACES))
    return text.replace("\n", r"\N") if format == "ass" else text


def _unescape(text: str, format: str) -> str:
    if format == "vtt":
        return html.unescape(text)
    if format == "srt":
        text = re.sub(f"&{_ENTITY}", lambda entity: html.unescape(entity[0]), text)
    else:
        text = text.replace(r"\N", "\n").replace(r"\n", " ").replace(r"\h", "\xa0")
    for brace, stand_in in _BRACES.items():
        text = text.replace(stand_in, brace)
    return text.replace(_JOINER, "")
