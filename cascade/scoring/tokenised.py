"""Recognises and undoes what toolkits leave of their tokenisation: Moses' spaces and escapes, BPE and SentencePiece."""

import re
from collections.abc import Callable, Sequence

_SIGNS = re.compile(r"▁|@@ | @-@ |&apos;|&quot;|\w [.,](?: |$)")


def is_tokenised(texts: Sequence[str]) -> bool:
    text = " ".join(texts)
    return len(_SIGNS.findall(text)) > len(text) / 200  # a sign in every 35 words or so


def detokeniser(language: str | None) -> Callable[[str], str]:
    from sacremoses import MosesDetokenizer

    moses = MosesDetokenizer(language or "en")

    def detokenise(text: str) -> str:
        words = text.replace(" ", "").replace("▁", " ") if "▁" in text else text.replace("@@ ", "")
        return str(moses.detokenize(words.split()))

    return detokenise
