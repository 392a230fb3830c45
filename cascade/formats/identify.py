"""Tells what a path that a user typed stands for: the file, its format, and how to read it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cascade.disk.files import typed_path, unique_names
from cascade.disk.textfile import extension, first_lines
from cascade.errors import CascadeError, unknown
from cascade.formats import Format, Source, formats
from cascade.formats.datasets import download, names_dataset
from cascade.formats.folders import recordings_of
from cascade.records import Kind
from cascade.text.languages import language_code, language_in_name

_FIRST_CUE = re.compile(r"(WEBVTT\b)|\d+\s+[\d:]+[,.]\d+ --> \d|\d+:\d\d:\d\d\.\d{3},\d+:\d\d:\d\d\.\d{3}\s")
# An extension, and how such a file starts.
_WITHOUT_READER = re.compile(r"(lrc \[\w+:)|(sub \{\d+\}\{\d*\})|(smi|sami) <sami", re.IGNORECASE)


def sources(
    items: Sequence[str | os.PathLike[str]],
    kinds: Sequence[Kind],
    language: str | None,
    column: str | None,
    options: Mapping[str, str],
    base: Path,
) -> Iterator[tuple[Format, Source]]:
    """Each path as the first of `kinds` that the first of them holds."""
    located = [_locate(os.fspath(item), base, options) for item in items]
    recordings = [found for path, _ in located if "audio" in kinds for found in recordings_of(path, [])]
    names = unique_names([*(path for path, _ in located), *recordings])
    inside = dict(zip(recordings, names[len(located) :], strict=True))
    for (path, own), name in zip(located, names, strict=False):
        spoken = language_code(own.pop("language")) if "language" in own else language
        source = Source(path, name, language=spoken, options=own, column=column, base=base, names=inside)
        format, source = _identify(source, kinds)
        if not spoken and source.kind != "audio" and not format.header:
            source = replace(source, language=language_in_name(path.name))
        kinds = [source.kind]
        yield format, source


def _locate(text: str, base: Path, options: Mapping[str, str]) -> tuple[Path, dict[str, str]]:
    """`refs.tsv#column=fr` is a path and a reader's options, unless a file has that very name."""
    name, options = text, dict(options)
    if not (base / text).exists() and "=" in text.partition("#")[2]:
        name, _, suffix = text.rpartition("#")
        options |= {key: value for key, _, value in (option.partition("=") for option in suffix.split(","))}
    if names_dataset(name):
        return download(name, options), options
    path = typed_path(name, base)
    if not name or not path.exists():
        if "://" in name:
            raise CascadeError("is an address, and only a Hugging Face dataset's is fetched; download it first", name)
        raise CascadeError("does not exist", path)
    if not path.is_file() and not path.is_dir():
        raise CascadeError("is a pipe or a device; save it to a file first", path)
    return path, options


def _identify(source: Source, kinds: Sequence[Kind]) -> tuple[Format, Source]:
    """The format of a file, and the source set to be read as the first of `kinds` that it holds."""
    readers = {name: format for name, format in formats().items() if format.read}
    if name := source.options.get("format"):
        if name not in readers:
            raise source.error(unknown("format", name, readers))
        format, held = readers[name], list(readers[name].reads)
    else:
        format, held = _detect(replace(source, kind=kinds[0]), readers.values())
    known = {"format", "language", "encoding", *format.options}
    if strange := sorted(source.options.keys() - known):
        raise source.error(unknown(f"{format.name} option", strange[0], known))
    if not (kind := next((kind for kind in kinds if kind in held), None)):
        raise source.error(f"holds {' or '.join(held)}, but {' or '.join(kinds)} is needed")
    return format, replace(source, kind=kind)


def _detect(source: Source, readers: Iterable[Format]) -> tuple[Format, list[Kind]]:
    ours = "/" if source.path.is_dir() else extension(source.path)
    if ours in ("txt", "sbv", "lrc", "sub", "smi", "sami"):
        start = "\n".join(first_lines(source.path)).lstrip()
        if _WITHOUT_READER.match(f"{ours} {start}"):
            raise source.error(f"is subtitles in a format that Cascade does not read; save the .{ours} as SRT", 1)
        if cue := _FIRST_CUE.match(start):
            ours = "vtt" if cue[1] else "srt"  # as editors and mail programs rename them; SBV is read as SRT
    candidates = [
        format for format in readers if ours in format.extensions or (ours != "/" and "*" in format.extensions)
    ]
    # The file's own extension first; then formats that look inside, before those that take anything.
    candidates.sort(key=lambda format: (ours not in format.extensions, format.holds is None, format.general))
    for format in candidates:
        if held := format.holds(source) if format.holds else format.reads:
            if format.name == "txt" and ours in ("json", "jsonl"):
                raise source.error("is not JSON Lines with an object on each line and an 'audio' or a 'text' key", 1)
            return format, list(held)
    raise source.error("is in no format that Cascade reads")
