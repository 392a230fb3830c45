"""Decides what is scored against what. Nothing on either side is left out without an error or a warning."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

from msgspec.structs import replace

from cascade import rows
from cascade.errors import CascadeError
from cascade.languages import join_words
from cascade.records import Hypothesis, Text
from cascade.scoring.metric import Pair, Side
from cascade.scoring.resegment import resegment
from cascade.scoring.timing import by_time, folded, some, warn_of_silence

log = logging.getLogger(__name__)

Documents = dict[str, tuple[list[Any], list[int]]]  # for each, the given records and the places of the wanted ones

_IGNORED = re.compile("ignore_?time_?segment_?in_?scoring", re.IGNORECASE)


def pair_texts(
    hypothesis: Side, references: Sequence[Side], spelling: Callable[[str], Hashable] | None = None
) -> list[Pair[Text, Text]]:
    """Pairs in the reference's order. With a `spelling` to compare words by, the hypothesis is resegmented."""
    texts = [rows.text_of(record) for record in hypothesis.records]
    given = Side(hypothesis.name, _rows(texts), hypothesis.numbered)
    wanted, *others = (Side(side.name, _rows(side.records), side.numbered) for side in references)
    if not wanted.records:
        raise CascadeError("holds no references", wanted.name)
    columns = list(zip(wanted.records, *(_join(wanted, other) for other in others), strict=True))

    if spelling:
        found = _resegmented(given, wanted, spelling)
    elif wanted.records[0].channel and all(text.best.words or not text.text for text in texts):
        found = [(text, ()) for text in by_time(Side(given.name, texts), wanted)]
    elif _freely_cut(given, wanted):
        log.info(f"{given.name} is not cut as its reference is, so whole documents are scored; see --resegment")
        return [
            Pair(
                name,
                _whole(ours, name),
                tuple(_whole(side, name) for side in zip(*(columns[place] for place in places), strict=True)),
                tuple(text.id for text in ours),
            )
            for name, (ours, places) in _documents(given, wanted).items()
        ]
    else:
        found = [(text, (text.id,)) for text in _join(wanted, given)]
    return [
        Pair(column[0].id, text, column, origins)
        for (text, origins), column in zip(found, columns, strict=True)
        if column[0].channel is None or not _IGNORED.search(column[0].text)
    ]


def pair_documents(hypothesis: Side, references: Sequence[Side]) -> list[Pair[Any, Any]]:
    """Each document's records, with the reference's if there is one."""
    if not references:
        groups = _grouped(hypothesis.records, str)
        return [Pair(name, [hypothesis.records[n] for n in places], ()) for name, places in groups.items()]
    return [
        Pair(name, ours, ([references[0].records[n] for n in places],))
        for name, (ours, places) in _documents(hypothesis, references[0]).items()
    ]


def _rows(texts: Sequence[Text]) -> Sequence[Text]:
    return texts if all(text.id == text.row for text in texts) else list(rows.by_row(texts))


def _join(wanted: Side, given: Side) -> Sequence[Text]:
    """The given rows in the order of the wanted ones: by line where either has no ids, else by id."""
    ours, theirs, names = wanted.records, given.records, (wanted.name, given.name)
    ids, their_ids = [row.id for row in ours], [row.id for row in theirs]
    if ids == their_ids:
        return theirs
    if wanted.numbered or given.numbered:
        try:
            return [row for _, row in rows.pair(ours, theirs, by_order=True, names=names)]
        except CascadeError as error:
            raise CascadeError(f"{error}, unless you score with --resegment") from None
    if not set(ids).issuperset(their_ids):
        spellings = {folded(id): id for id in ids}
        theirs = [replace(row, id=spellings.get(folded(row.id), row.id)) for row in theirs]
    if theirs and all(row.channel and row.best.words for row in theirs):
        present = {row.id for row in theirs}
        silent = [Text(id=id) for id in ids if id not in present]
        warn_of_silence(given.name, [row.id for row in silent])
        theirs = [*theirs, *silent]
    return [row for _, row in rows.pair(ours, theirs, names=names)]


def _freely_cut(given: Side, wanted: Side) -> bool:
    """Whether the two sides have only their documents in common."""
    if any(text.row is None and text.document for side in (given, wanted) for text in side.records):
        return not (given.numbered or wanted.numbered) or len(given.records) != len(wanted.records)
    if given.numbered or wanted.numbered or not given.records:
        return False
    ours, theirs = given.records[0], wanted.records[0]
    if ours.channel or theirs.channel:  # NIST's timed formats have no ids, so only equal times show equal cuts
        related = [text.start for text in given.records] == [text.start for text in wanted.records]
    else:
        related = not {text.id for text in given.records}.isdisjoint(text.id for text in wanted.records)
    unlike = not related and any(text.document != text.id for side in (given, wanted) for text in side.records)
    return unlike and _grouped(given.records).keys() == _grouped(wanted.records).keys()


def _grouped(records: Sequence[Any], key: Callable[[str], str] = folded) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for place, record in enumerate(records):
        groups.setdefault(key(record.document), []).append(place)
    return groups


def _documents(given: Side, wanted: Side) -> Documents:
    """By name; or as one, where a side is plain text or both have a single document."""
    ours, theirs = _grouped(given.records), _grouped(wanted.records)
    if ours.keys().isdisjoint(theirs):
        if given.numbered and len(ours) == 1 and len(given.records) == len(theirs) < len(wanted.records):
            ours = {name: [place] for place, name in enumerate(theirs)}  # a line for each talk
        elif (len(ours) == 1 and (given.numbered or len(theirs) == 1)) or (len(theirs) == 1 and wanted.numbered):
            return _as_one(given.records, wanted)
    for lacking, name in ((theirs.keys() - ours, given.name), (ours.keys() - theirs, wanted.name)):
        if lacking:
            raise CascadeError(f"{name} lacks {len(lacking)} of the other file's documents: {some(sorted(lacking))}")
    return {
        wanted.records[places[0]].document: ([given.records[n] for n in ours[name]], places)
        for name, places in theirs.items()
    }


def _talks(given: Side, wanted: Side) -> Documents:
    """The documents to resegment. Without talk ids, where every row is its own document, the file is one."""
    ours, theirs = _grouped(given.records), _grouped(wanted.records)
    untitled = [all(text.document in ("", text.row) for text in side.records) for side in (given, wanted)]
    if ours.keys() <= theirs.keys() and all(untitled):
        warn_of_silence(given.name, sorted(theirs.keys() - ours))
        return _as_one([given.records[n] for name in theirs for n in ours.get(name, ())], wanted)
    if all(untitled) or (any(untitled) and ours.keys().isdisjoint(theirs)):
        return _as_one(given.records, wanted)
    return _documents(given, wanted)


def _as_one(given: Sequence[Any], wanted: Side) -> Documents:
    return {wanted.name: (list(given), list(range(len(wanted.records))))}


def _whole(texts: Iterable[Text], id: str) -> Text:
    kept = [text for text in texts if not _IGNORED.search(text.text)]
    return rows.merge(kept, id) if kept else Text(id=id)


def _resegmented(given: Side, wanted: Side, spelling: Callable[[str], Hashable]) -> list[tuple[Text, tuple[str, ...]]]:
    """The given text in the place of each wanted row, with the ids of the rows that it is from."""
    found = {}
    for ours, places in _talks(given, wanted).values():
        language = ours[0].language if ours else None
        stream = join_words((text.text for text in ours), language)
        pieces = resegment(stream, [wanted.records[place].text for place in places], spelling)
        ends, cuts = _letters(text.text for text in ours), [0, *_letters(pieces)]
        for place, piece, (start, end) in zip(places, pieces, pairwise(cuts), strict=True):
            origins = ours[bisect_right(ends, start) : bisect_left(ends, end) + 1] if piece else []
            text = replace(wanted.records[place], language=language, hypotheses=(Hypothesis(piece),))
            found[place] = text, tuple(origin.id for origin in origins)
    return [found[place] for place in range(len(found))]


def _letters(texts: Iterable[str]) -> list[int]:
    return list(accumulate(len("".join(text.split())) for text in texts))
