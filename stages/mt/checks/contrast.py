"""Contrastive conditioning (Vamvas and Sennrich, 2021).

A sound translation is likelier given its source than given a source that means something else. So the model that made
a mistake can show it, with no knowledge of the target language.
"""

from collections.abc import Sequence

from cascade.interface.translator import Candidate, Translator

from ..protection import Protector

_SAYS_NOTHING = "That was it."
_LEAST_GAIN = 1.5


def likelihoods(backend: Translator, pairs: Sequence[tuple[str, str]]) -> Sequence[Candidate]:
    """Of translations given their sources, both as the model would have met them: with what it cannot read masked."""
    protector = Protector(backend.source, backend.target, backend.knows)
    masks = [(protector.mask(source), " ".join(translation.split())) for source, translation in pairs]
    return backend.score([(masked.text, masked.disguise(translation)) for masked, translation in masks])


def unrelated(backend: Translator, translations: Sequence[Candidate]) -> list[bool]:
    """Whether each is nearly as likely given a sentence that says nothing, and so owes little to its own source.

    Lost on casual English, T5 writes a hotel review. Sound translations gain three or four nats a token.
    """
    if not translations or backend.source != "en" or "scoring" not in backend.abilities:
        return [False] * len(translations)
    blind = likelihoods(backend, [(_SAYS_NOTHING, each.text) for each in translations])
    return [
        own.score - other.score < _LEAST_GAIN * other.length for own, other in zip(translations, blind, strict=True)
    ]
