"""Deals timed words out to an stm file's segments."""

from collections.abc import Sequence

from msgspec.structs import replace

from cascade.errors import CascadeError
from cascade.records import Hypothesis, Text, Word
from cascade.scoring.documents import folded, some, warn_of_silence
from cascade.scoring.sides import Side


def by_time(given: Side, wanted: Side) -> list[Text]:
    """As sclite does: a word belongs to the first segment that ends after its middle, or else to the last."""
    by_channel = any(text.channel for text in given.records)
    tracks: dict[str, list[int]] = {}
    spoken: dict[str, list[Word]] = {}
    for place, text in enumerate(wanted.records):
        tracks.setdefault(_track(text, by_channel), []).append(place)
    only = {track.split()[0]: track for track in tracks}
    for text in given.records:
        track = _track(text, by_channel)
        if track not in tracks and len(only) == len(tracks):  # one channel a recording, whatever it is called
            track = only.get(track.split()[0], track)
        spoken.setdefault(track, []).extend(text.best.words)
    if extra := sorted(spoken.keys() - tracks):
        raise CascadeError(f"{wanted.name} has no reference for {some(extra)}, which {given.name} has")
    warn_of_silence(given.name, sorted(tracks.keys() - spoken))

    found = list(wanted.records)
    for track, places in tracks.items():
        places.sort(key=lambda place: found[place].start)
        units, done = _units(spoken.get(track, [])), 0
        for place in places:
            words: list[Word] = []
            while done < len(units) and (place == places[-1] or units[done][0] < found[place].end):
                words += units[done][1]
                done += 1
            found[place] = replace(found[place], hypotheses=(Hypothesis("").with_words(words),))
    return found


def _track(text: Text, by_channel: bool) -> str:
    return f"{folded(text.document) or '_'} {folded(text.channel or '') if by_channel else ''}".strip()


def _units(words: Sequence[Word]) -> list[tuple[float, list[Word]]]:
    """Each word, or whole alternation, with its middle; an alternation's is the latest of its words'."""
    groups: list[list[Word]] = []
    depth = 0
    for word in words:
        if not depth:
            groups.append([])
        groups[-1].append(word)
        depth = max(0, depth + (word.start is None) * ((word.text == "{") - (word.text == "}")))
    if len(groups) == len(words):
        groups.sort(key=lambda group: group[0].start or 0)
    return [(max(((word.start or 0) + (word.end or 0)) / 2 for word in group), group) for group in groups]
