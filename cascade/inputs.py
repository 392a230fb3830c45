"""Turns the paths that users give into typed files."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from cascade.engine.store import Store
from cascade.errors import CascadeError, unknown
from cascade.files import typed_path, unique_names
from cascade.formats import Format, Source, formats
from cascade.formats.recordings import recordings_in
from cascade.languages import language_code, language_in_name
from cascade.records import Audio, Form, Kind, Record
from cascade.textfile import extension
from cascade.typedfile import Header, Records

PathLike = str | os.PathLike[str]
# A path, several paths, records in memory, or an earlier result.
Inputs = PathLike | Sequence[PathLike] | Iterable[Record]


@dataclass(frozen=True)
class Loaded(Records[Any]):
    """Records read from users' files."""

    paths: frozenset[Path] = frozenset()  # every file behind them, so that none is overwritten
    formats: tuple[str, ...] = ()
    skipped: tuple[CascadeError, ...] = ()


def load(
    inputs: Inputs,
    kinds: Kind | Sequence[Kind],
    language: str | None = None,
    column: str | None = None,
    *,
    options: Mapping[str, str] | None = None,
    form: Form | None = None,
    base: Path = Path(),
) -> Loaded:
    """Read inputs as the first of `kinds` that the first of them holds. `column` is preferred where there is one."""
    kinds = [kinds] if isinstance(kinds, str) else kinds
    language = language and language_code(language)
    if isinstance(inputs, Records):
        _require(inputs.header.kind, kinds)
        return inputs if isinstance(inputs, Loaded) else Loaded(inputs.files, inputs.names)
    items: list[Any] = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not items:
        raise CascadeError("no input was given")
    if isinstance(items[0], Record):
        _require(items[0].kind, kinds)
        items = [msgspec.structs.replace(item, language=language) for item in items] if language else items
        return Loaded((Store().put_records(Header(items[0].kind, form=form or Form()), items),), ("input",))

    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise CascadeError("an input is a path or a list of paths")
    loaded = []
    for format, source in _sources(items, kinds, language, column, options or {}, base):
        header, records = _open(format, source)
        if len(items) > 1 and format.name == "jsonl" and source.kind != "scores":  # two may have one origin
            records = (msgspec.structs.replace(record, collection=source.name) for record in records)
        header = msgspec.structs.replace(header, form=form or header.form)
        loaded.append((Store().put_records(header, _noting_recordings(records, source.opened)), format, source))
    return Loaded(
        files=tuple(file for file, _, _ in loaded),
        names=tuple(str(source.path) for _, _, source in loaded),
        paths=frozenset(path for _, _, source in loaded for path in (source.path, *source.opened)),
        formats=tuple(format.name for _, format, _ in loaded),
        skipped=tuple(error for _, _, source in loaded for error in source.skipped),
    )


def read(
    path: PathLike, kinds: Sequence[Kind], language: str | None = None, column: str | None = None
) -> tuple[Header, Iterable[Any]]:
    """One file's header and records, once through and without the cache."""
    return _open(*next(_sources([path], kinds, language and language_code(language), column, {}, Path())))


def _sources(
    items: Sequence[PathLike],
    kinds: Sequence[Kind],
    language: str | None,
    column: str | None,
    options: Mapping[str, str],
    base: Path,
) -> Iterator[tuple[Format, Source]]:
    located = [_split_options(os.fspath(item), base) for item in items]
    recordings = [recording for path, _ in located if path.is_dir() for recording in recordings_in(path)]
    names = unique_names([*(path for path, _ in located), *recordings])
    inside = dict(zip(recordings, names[len(located) :], strict=True))
    for (path, own), name in zip(located, names, strict=False):
        own = {**options, **own}
        spoken = language_code(own.pop("language")) if "language" in own else language
        source = Source(path, name, language=spoken, options=own, column=column, base=base, names=inside)
        format, source = _identify(source, kinds)
        if not spoken and source.kind != "audio" and not format.header:
            source = replace(source, language=language_in_name(path.name))
        kinds = [source.kind]
        yield format, source


def _open(format: Format, source: Source) -> tuple[Header, Iterable[Any]]:
    assert format.read
    header = format.header(source) if format.header else Header(source.kind, numbered=format.numbered)
    return msgspec.structs.replace(header, language=source.language or header.language), format.read(source)


def _noting_recordings(records: Iterable[Record], paths: set[Path]) -> Iterator[Record]:
    for record in records:
        if isinstance(record, Audio):
            paths.add(Path(record.path))
            if not record.digest:  # it is missing and has been reported; its row stays, with no speech
                record = msgspec.structs.replace(record, speech=())
        yield record


def _split_options(text: str, base: Path) -> tuple[Path, dict[str, str]]:
    """`refs.tsv#column=fr` is a path and a reader's options, unless a file has that very name."""
    name, options = text, {}
    if not (base / text).exists() and "=" in text.partition("#")[2]:
        name, _, suffix = text.rpartition("#")
        options = {key: value for key, _, value in (option.partition("=") for option in suffix.split(","))}
    path = typed_path(name, base)
    if not name or not path.exists():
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
        format, held = _detect(source, readers.values())
    for option in source.options.keys() - {"format", *format.options}:
        raise source.error(unknown(f"{format.name} option", option, {"format", "language", *format.options}))
    if not (kind := next((kind for kind in kinds if kind in held), None)):
        raise source.error(f"holds {' or '.join(held)}, but {' or '.join(kinds)} is needed")
    return format, replace(source, kind=kind)


def _detect(source: Source, readers: Iterable[Format]) -> tuple[Format, list[Kind]]:
    ours = "/" if source.path.is_dir() else extension(source.path)
    candidates = [
        format for format in readers if ours in format.extensions or (ours != "/" and "*" in format.extensions)
    ]
    # The file's own extension first; then formats that look inside, before those that take anything.
    candidates.sort(key=lambda format: (ours not in format.extensions, format.holds is None, format.name != "jsonl"))
    for format in candidates:
        if held := format.holds(source) if format.holds else format.reads:
            if format.name == "txt" and ours in ("json", "jsonl"):
                break
            return format, list(held)
    raise source.error("is in no format that Cascade reads")


def _require(kind: Kind, kinds: Sequence[Kind]) -> None:
    if kind not in kinds:
        raise CascadeError(f"the input is {kind}, but {' or '.join(kinds)} is needed")
