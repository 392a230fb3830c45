import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from cascade import CascadeError, CorpusStage, Form, Hypothesis, Records, Text, rows
from cascade.interface import Share
from cascade.typedfile import Header

if TYPE_CHECKING:
    from .voting import Token

log = logging.getLogger(__name__)


class Combine(CorpusStage[Text, Text]):
    """Vote among several recognisers, one for each input, word by word or on whole sentences.

    Case, punctuation and number style do not split a vote. Times and confidences are used where there are any.
    """

    method: Annotated[Literal["words", "sentences"], "ROVER-style voting, or the majority's whole sentence."] = "words"
    weights: Annotated[
        tuple[Annotated[float, Meta(gt=0)], ...],
        "One for each system; by default, by how well it agrees with the rest.",
    ] = ()
    confidence: Annotated[Share, "How far a word's confidence scales its vote."] = 0.5
    silence: Annotated[Annotated[float, Meta(ge=0)], "The worth of a vote for no word, against one for a word."] = 0.7

    def describe(self, given: Header, output: Header) -> Header:
        return replace(output, form=Form())

    def process(self, corpus: Records[Text]) -> Iterator[Text]:
        from . import reconcile, voting

        count = len(corpus.parts)
        if count < 2:
            raise CascadeError("combine needs two or more inputs, one for each system")
        if self.weights and len(self.weights) != count:
            raise CascadeError(f"there are {count} systems but {len(self.weights)} weights")
        groups = _side_by_side(corpus.parts)
        languages = [next((text.language for text in group if text.language), None) for group in groups]
        tokens = [
            reconcile.tokenise([text.best for text in group], language or "en")
            for group, language in zip(groups, languages, strict=True)
        ]
        networks = list(map(voting.align, tokens))
        ballots = Counter(voting.ballot(slot) for slots in networks for slot in slots)
        weights = self.weights or voting.reliabilities(ballots, count)
        log.info("The systems' weights: %s", ", ".join(f"{weight:.2f}" for weight in weights))

        for group, language, systems, slots in zip(groups, languages, tokens, networks, strict=True):
            preferred = sorted(range(count), key=lambda n: (-reconcile.polish(group[n].best), -weights[n]))
            if self.method == "sentences":
                hypotheses = [group[n].best for n in _by_votes(systems, weights, preferred)]
            else:
                words = reconcile.spell(slots, voting.vote(slots, weights, self.confidence, self.silence), preferred)
                hypotheses = [Hypothesis("").with_words(words, language)]
            place = next((text for text in group if text.start is not None), group[0])
            result = replace(group[0], language=language, start=place.start, end=place.end)
            yield result.with_hypotheses(hypotheses if hypotheses[0].text else ())


def _by_votes(systems: "Sequence[Sequence[Token]]", weights: Sequence[float], preferred: Sequence[int]) -> list[int]:
    """One system for each distinct sentence, by their number of votes and then their weight."""
    voters: dict[tuple[str, ...], list[int]] = {}
    for system in preferred:
        voters.setdefault(tuple(token.key for token in systems[system]), []).append(system)
    ranked = sorted(voters.values(), key=lambda group: (-len(group), -sum(weights[system] for system in group)))
    return [group[0] for group in ranked]


def _side_by_side(parts: Sequence[Records[Text]]) -> list[tuple[Text, ...]]:
    """Each system's text for the smallest unit that they share: segments, input rows, or else whole documents."""
    systems, names = [list(part) for part in parts], ["".join(part.names) or "a system" for part in parts]
    places = [[(text.id, text.start, text.end) for text in system] for system in systems]
    if all(other == places[0] for other in places):
        return list(zip(*systems, strict=True))
    numbered = any(part.header.numbered for part in parts)
    regrouped = [list(rows.by_row(system)) for system in systems]
    ids = [{text.id for text in system} for system in regrouped]
    uncut = any(text.row is None for system in systems for text in system)
    if uncut or not (numbered or set.intersection(*ids)):
        regrouped = [list(rows.by_document(system)) for system in systems]
    everywhere = {text.id: text for system in regrouped for text in system}
    overlapping = not numbered and len(everywhere) < sum(map(len, regrouped))
    for system in regrouped:
        present = {text.id for text in system}
        # A ctm file cannot list a recording that has no words.
        if overlapping and all(t.channel and t.best.words for t in system):
            system += [text.with_hypotheses(()) for id, text in everywhere.items() if id not in present]
    columns = (
        [text for _, text in rows.pair(regrouped[0], system, by_order=numbered, names=(names[0], name))]
        for system, name in zip(regrouped, names, strict=True)
    )
    return list(zip(*columns, strict=True))
