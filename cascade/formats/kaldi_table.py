"""Kaldi's tables, which ESPnet also writes: an id, and the rest of its line."""

from cascade.formats import Source

Table = dict[str, tuple[int, str]]


def entries(source: Source) -> Table:
    """Each line's number and the rest of it, by its id."""
    table: Table = {}
    for number, line in source.lines():
        if fields := line.split(maxsplit=1):
            if fields[0] in table:
                raise source.error(f"the id '{fields[0]}' is already used on line {table[fields[0]][0]}", number)
            table[fields[0]] = number, "".join(fields[1:]).strip()
    return table


def member(folder: Source, *names: str) -> Source | None:
    """The first of these files that a folder has, compressed or not."""
    paths = (folder.path / f"{name}{suffix}" for name in names for suffix in ("", ".txt", ".gz"))
    return next((folder.other(path) for path in paths if path.is_file()), None)
