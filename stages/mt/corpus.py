"""Cleans a parallel corpus, and picks from a general one the pairs that are most like it."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from ..output.function_words import ARTICLES, CLAUSE_OPENERS, PREPOSITIONS
from .plausibility import plausible

_MARKUP = re.compile(r"^<\w.*>$|[♪♫]")  # a talk's details in IWSLT's files, and lyrics
_NAME = r"(?:[A-ZÀ-Þ][\w.'-]+ ){0,2}[A-ZÀ-Þ][\w.'-]+"
_SPEAKER = re.compile(rf"(?:^|(?<=[.?!)] ))({_NAME}) ?: ")
_SOUND = re.compile(r"\s*(?:\([A-ZÀ-Þ][^\W\d]+(?: [^\W\d]+){0,2}\)|\[[^\W\d]+(?: [^\W\d]+){0,2}\])")
_MAX_WORDS = 100
_ORDER = 3


class Example(NamedTuple):
    source: str
    target: str
    recognised: str | None = None  # the source as a recogniser wrote it


def clean(examples: Iterable[Example], source: str, target: str) -> Iterator[Example]:
    """Without what nobody said, such as speakers' names and "(Applause)", and without pairs that cannot match."""
    for example in examples:
        if _MARKUP.search(example.source):
            continue
        said, translated = (" ".join(text.replace("’", "'").split()) for text in example[:2])
        # A colon alone proves nothing, but the same name before it on both sides does.
        for name in set(_SPEAKER.findall(said)) & set(_SPEAKER.findall(translated)):
            said, translated = (re.sub(rf"\b{re.escape(name)} ?: ", "", text) for text in (said, translated))
        if len(_SOUND.findall(said)) == len(_SOUND.findall(translated)):
            said, translated = _SOUND.sub("", said).strip(), _SOUND.sub("", translated).strip()
        words = len(said.split())
        untranslated = said == translated and words > 3
        if 0 < words <= _MAX_WORDS and not untranslated and plausible(translated, said, source, target):
            yield example._replace(source=said, target=translated)


def select(
    general: Iterable[Example], sample: Sequence[Example], domain: Sequence[Example], count: int
) -> list[Example]:
    """The pairs that a model of the domain likes most, against a model of a `sample` of the general corpus.

    This is Moore and Lewis's difference of cross-entropies, summed over both languages.
    """
    gains = [
        _gain([e.source for e in domain], [e.source for e in sample]),
        _gain([e.target for e in domain], [e.target for e in sample]),
    ]

    def scored() -> Iterator[tuple[float, Example]]:
        stream = iter(general)
        while batch := list(islice(stream, 10_000)):
            total = gains[0]([example.source for example in batch]) + gains[1]([example.target for example in batch])
            yield from zip(total.tolist(), batch, strict=True)

    return [example for _, example in heapq.nlargest(count, scored(), key=lambda pair: pair[0])]


def sample(examples: Iterable[Example], count: int, random: Random) -> list[Example]:
    """So many examples at random, from a stream of any length."""
    return heapq.nlargest(count, examples, key=lambda _: random.random())


def guess_language(texts: Iterable[str]) -> str | None:
    """One of the few languages whose small words are listed, if they make up as much of the text as is usual."""
    words = Counter(word for text in islice(texts, 5000) for word in _words(text))
    shares = {
        language: sum(words[word] for word in ARTICLES[language] | PREPOSITIONS[language] | CLAUSE_OPENERS[language])
        for language in ARTICLES
        if language
    }
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > 0.12 * words.total() else None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _gain(domain: list[str], general: list[str]) -> Callable[[list[str]], Any]:
    """How much likelier each text is in the domain, by the word."""
    from ..alternatives.kneser_ney import estimate

    # Both models share a vocabulary, or one would gain from every word that only the other has seen.
    counts = Counter(word for text in domain for word in _words(text))

    def known(texts: list[str]) -> list[list[str]]:
        return [[word if counts[word] > 1 else "?" for word in _words(text)] for text in texts]

    inside, outside = estimate(known(domain), _ORDER), estimate(known(general), _ORDER)

    def gain(texts: list[str]) -> Any:
        sentences = known(texts)
        return (inside.score(sentences) - outside.score(sentences)) / [len(words) + 1 for words in sentences]

    return gain
