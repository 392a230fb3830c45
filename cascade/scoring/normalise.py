"""Named ways to even out case, punctuation and spelling before two texts are compared."""

from collections.abc import Callable
from functools import cache
from typing import Literal

Normaliser = Literal["none", "basic", "english"]


@cache
def normaliser(name: Normaliser) -> Callable[[str], str]:
    """One of the normalisers with which Whisper's results were published.

    `basic` lowers case and drops punctuation and bracketed remarks, in any language. `english` also drops hesitations,
    expands contractions and titles, writes numbers in digits, and spells the American way.
    """
    if name == "none":
        return str
    from whisper_normalization import BasicTextNormalizer, EnglishTextNormalizer

    rewrite = BasicTextNormalizer() if name == "basic" else EnglishTextNormalizer()
    return lambda text: " ".join(rewrite(text).split())
