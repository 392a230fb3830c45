"""Plain text, a segment a line."""

from collections.abc import Iterable, Iterator
from itertools import repeat

from cascade.formats import Format, Source
from cascade.records import Hypothesis, Text
from cascade.textfile import read_lines


def _read(source: Source) -> Iterator[Text]:
    documents: Iterable[str] = repeat(source.name)
    if "documents" in source.options:
        documents = [line.strip() for _, line in read_lines(source.file("documents"))]
        if len(documents) != (lines := sum(1 for _ in source.lines())):
            raise source.error(f"has {lines} lines but {source.options['documents']} has {len(documents)}")
    for (number, line), document in zip(source.lines(), documents, strict=False):
        yield Text(
            id=f"{source.name}-{number}",
            document=document,
            collection=source.name,
            row=str(number),
            language=source.language,
            hypotheses=(Hypothesis(text),) if (text := line.strip()) else (),
        )


def _write(rows: Iterable[Text]) -> Iterator[str]:
    return (" ".join(row.text.splitlines()) + "\n" for row in rows)


FORMATS = (
    Format(
        "txt",
        ("txt", "*"),
        reads=("text",),
        read=_read,
        options=("documents",),
        numbered=True,
        writes=("text",),
        write=_write,
        unit="row",
    ),
)
