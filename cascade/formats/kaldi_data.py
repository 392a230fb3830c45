"""Kaldi data folders (`wav.scp`, `segments`, `text`, `utt2spk`), and a `text` file on its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cascade.formats import Format, Source
from cascade.formats.recordings import locate, read_span
from cascade.records import Audio, Hypothesis, Kind, Text


def _table(source: Source) -> dict[str, tuple[int, str]]:
    """Each line's number and the rest of it, by its first field."""
    table: dict[str, tuple[int, str]] = {}
    for number, line in source.lines() if source.path.exists() else ():
        if fields := line.split(maxsplit=1):
            if fields[0] in table:
                raise source.error(f"the id '{fields[0]}' is already used on line {table[fields[0]][0]}", number)
            table[fields[0]] = number, "".join(fields[1:]).strip()
    return table


def _places(folder: Source, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Where each utterance is: as `segments` says, or else a recording of its own."""
    segments = replace(folder, path=folder.path / "segments")
    speakers = _table(replace(folder, path=folder.path / "utt2spk"))
    places: dict[str, dict[str, Any]] = {}
    for id, (line, rest) in _table(segments).items():
        if len(fields := rest.split()) not in (3, 4):
            raise segments.error("expected an utterance, a recording, a start and an end", line)
        start, end = read_span(segments, line, fields[1], None if fields[2] == "-1" else fields[2])
        places[id] = {"document": fields[0], "start": start, "end": end}
    shared = {"collection": folder.name, "language": folder.language}
    return {
        id: {"id": id, "row": id, "speaker": speakers[id][1] if id in speakers else None, **shared, **place}
        for id, place in (places or {id: {"document": id} for id in ids}).items()
    }


def _read_audio(folder: Source) -> Iterator[Audio]:
    scp = replace(folder, path=folder.path / "wav.scp")
    # Kaldi's paths start from the recipe's folder, which is usually two above the data folder.
    bases = [Path(), *folder.path.absolute().parents[:3]]
    recordings = {id: locate(scp, name, line, bases) for id, (line, name) in _table(scp).items()}
    for id, place in _places(folder, list(recordings)).items():
        if place["document"] not in recordings:
            raise scp.error(f"has no recording '{place['document']}', which segments names for '{id}'")
        path, digest = recordings[place["document"]]
        yield Audio(**place, path=path, digest=digest)


def _read_text(source: Source) -> Iterator[Text]:
    file = replace(source, path=source.path / source.options.get("column", "text")) if source.path.is_dir() else source
    if not file.path.exists():
        raise file.error("does not exist")
    texts = _table(file)
    places = _places(source, list(texts))
    for id, (line, text) in texts.items():
        if id not in places:
            raise file.error(f"'{id}' is not in segments", line)
        yield Text(**places[id], hypotheses=(Hypothesis(text),) if text else ())


def _holds(source: Source) -> Sequence[Kind]:
    files: dict[Kind, str] = {"audio": "wav.scp", "text": source.options.get("column", "text")}
    return [kind for kind, name in files.items() if (source.path / name).is_file()]


FORMATS = (
    Format(
        "kaldi-data",
        ("/",),
        reads=("audio", "text"),
        read=lambda source: _read_audio(source) if source.kind == "audio" else _read_text(source),
        holds=_holds,
        options=("column",),
    ),
    Format(
        "kaldi-text",
        ("",),
        reads=("text",),
        read=_read_text,
        holds=lambda source: ["text"] if source.path.name == "text" else [],
    ),
)
