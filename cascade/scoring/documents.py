"""Finds which talk of one side is which talk of the other."""

import logging
import re
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from cascade.errors import CascadeError
from cascade.records import Text
from cascade.scoring.sides import Side

log = logging.getLogger(__name__)

Documents = dict[str, tuple[list[Any], list[int]]]  # for each, the given records and the places of the wanted ones


def folded(name: str) -> str:
    """sclite ignores the case of ids, and its formats hold neither spaces nor brackets."""
    return "_".join(name.lower().replace("(", "_").replace(")", "_").split())


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def warn_of_silence(name: str, missing: Sequence[str]) -> None:
    """For where a missing id is no error: a ctm file cannot say that a recording had no words."""
    if missing:
        log.warning(f"{name} has no words for {some(missing)}; the reference's count as deleted")


def grouped(side: Side, key: Callable[[str], str] = folded) -> dict[str, list[int]]:
    """The places of each document's records."""
    keys = {name: key(name) for name in {record.document for record in side.records}}
    groups: dict[str, list[int]] = {}
    for place, record in enumerate(side.records):
        groups.setdefault(keys[record.document], []).append(place)
    return groups


def renamed(given: Side, wanted: Side) -> Side:
    """The given side under the wanted one's talk ids: `tst2010.talkid767` and `ted_00767_0012_0056` are of talk 767."""
    talks, names = ({record.document for record in side.records} for side in (wanted, given))
    if not 1 < len(talks) < len(wanted.records) or len(names) < 2 or not names.isdisjoint(talks):
        return given
    by_number = {found[0]: talk for talk in talks if len(found := _numbers(talk)) == 1}
    # Talks that are just counted from 1 would match any other count, such as that of speakers.
    if len(by_number) < len(talks) or max(by_number) < 2 * len(talks):
        return given
    for numbers in zip(*map(_numbers, names), strict=False):
        if by_number.keys() >= set(numbers) and len(set(numbers)) > 1:
            talk = {name: by_number[number] for name, number in zip(names, numbers, strict=True)}
            return given.with_records([replace(record, document=talk[record.document]) for record in given.records])
    return given


def match_documents(given: Side, wanted: Side) -> Documents:
    """By name; or as one, where a side is plain text or both have a single document."""
    ours, theirs = grouped(given), grouped(wanted)
    if ours.keys().isdisjoint(theirs):
        given_is_one = len(ours) == 1 and (given.numbered or len(theirs) == 1)
        if given_is_one or (len(theirs) == 1 and wanted.numbered):
            return _as_one(given.records, wanted)
    for lacking, name in ((theirs.keys() - ours, given.name), (ours.keys() - theirs, wanted.name)):
        if lacking:
            raise CascadeError(f"{name} lacks {len(lacking)} of the other file's documents: {some(sorted(lacking))}")
    return {
        wanted.records[places[0]].document: ([given.records[n] for n in ours[name]], places)
        for name, places in theirs.items()
    }


def documents_to_resegment(given: Side, wanted: Side) -> Documents:
    """Without talk ids in common, the file is one document."""
    ours, theirs = grouped(given), grouped(wanted)
    untitled = [not any(map(_names_its_talk, side.records)) for side in (given, wanted)]
    if all(untitled) and ours.keys() <= theirs.keys():
        warn_of_silence(given.name, sorted(theirs.keys() - ours))
        return _as_one([given.records[n] for name in theirs for n in ours.get(name, ())], wanted)
    if all(untitled) or (ours.keys().isdisjoint(theirs) and (any(untitled) or len(ours) == len(theirs))):
        return _as_one(given.records, wanted)
    return match_documents(given, wanted)


def _names_its_talk(text: Text) -> bool:
    """A row without a talk id is a document of its own, or one with the rest of its file."""
    return text.document not in ("", text.row, text.row and text.collection)


def _as_one(given: Sequence[Any], wanted: Side) -> Documents:
    return {wanted.name: (list(given), list(range(len(wanted.records))))}


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,18}", name)]
