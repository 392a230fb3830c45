"""Reads text as people save it: compressed or not, in Unicode or their Windows code page, with any line ending."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path

from cascade.errors import CascadeError
from cascade.languages import code_page

MAX_BYTES = 1 << 30
MAX_LINE = 16 << 20

_BREAKS = re.compile("[\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")


def extension(path: Path) -> str:
    """The lower-case extension that names a file's format: `srt` for `Talk.SRT.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


def stem(path: Path) -> str:
    """A file's name without its extension and any `.gz`."""
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def read_text(path: Path, language: str | None = None) -> str:
    """A whole file in NFC, with line feeds as its only line ends."""
    text = _decode(_read_bytes(path), path, language).replace("\ufeff", "")
    # A lone carriage return ends lines only in a file that has no line feeds.
    text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    return unicodedata.normalize("NFC", _BREAKS.sub(" ", text))


def read_lines(path: Path, language: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line with its number, from 1."""
    text = read_text(path, language)
    start, number = 0, 1
    while start < len(text):
        end = found if (found := text.find("\n", start)) >= 0 else len(text)
        if end - start > MAX_LINE:
            raise CascadeError(f"the line is longer than the limit of {MAX_LINE:,} characters", path, number)
        yield number, text[start:end]
        start, number = end + 1, number + 1


def first_lines(path: Path) -> list[str]:
    """The non-blank lines at the head of a file, to tell formats with the same extension apart."""
    head = _read_bytes(path, 1 << 16).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return [line.decode("latin-1") for line in head.splitlines() if line.strip()][:50]


def _read_bytes(path: Path, size: int = MAX_BYTES + 1) -> bytes:
    chunks, total = [], 0
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while total < size and (chunk := file.read(min(size - total, MAX_LINE))):
                chunks.append(chunk)
                total += len(chunk)
    except (OSError, EOFError, zlib.error) as error:
        raise CascadeError(f"cannot be read: {getattr(error, 'strerror', None) or error}", path) from error
    if total > MAX_BYTES:
        raise CascadeError("its text is larger than the limit of 1 GiB; split it", path)
    return b"".join(chunks)


def _decode(data: bytes, path: Path, language: str | None) -> str:
    from charset_normalizer import from_bytes

    # Left to guess among all encodings it misreads short files, and its default threshold refuses untidy ones.
    encodings = ["utf_8", "utf_16", code_page(language)]
    matches = from_bytes(data, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise CascadeError(f"is not text in UTF-8, UTF-16 or {encodings[-1]}", path)
    if (nul := (text := str(match)).find("\0")) >= 0:
        raise CascadeError("has a NUL character, so it is not plain text", path, text.count("\n", 0, nul) + 1)
    return text
