"""Mixes the corpora for the recipe `conversation-adapter`: a table for each language, and the sources to keep out.

    python tools/prepare_conversation.py DATA/text FOLDER

docs/training.md lists the corpora.
"""

import sys
from pathlib import Path
from random import Random

from conversation_bleu import lines, table

# How many pairs to draw from each corpus, beside all of CoCoA-MT's in both registers.
DRAWN = {
    "fr": {"tatoeba": 2800, "tico19": 150},
    "de": {"tatoeba": 1700, "bcontrast": 800},
    "ro": {"tatoeba": 700},
}


def draw(pairs: list[tuple[str, str]], count: int, random: Random) -> list[tuple[str, str]]:
    """Each source once, with a chance in proportion to its words: most are short, and a short one teaches little."""
    distinct = dict(random.sample(pairs, len(pairs))).items()
    return sorted(distinct, key=lambda pair: random.expovariate(len(pair[0].split()) or 1))[:count]


def test_sources(data: Path) -> list[str]:
    tables = [pair for path in sorted(data.glob("conversation/test/*.tsv.gz")) for pair in table(path)]
    texts = [("diabla-en-fr/dialogue", "fr"), ("ted-en-fr/dev2010", "fr"), ("ted-en-fr/tst2010", "fr")]
    pairs = tables + [pair for stem, to in texts for pair in lines(data / stem, to)]
    return [source for source, _ in pairs + table(data / "ntrex/news.tsv.gz", "en", "fr")]


def main(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    train, random = data / "conversation/train", Random(0)
    for to, counts in DRAWN.items():
        cocoa = train / f"cocoa.en-{to}.tsv.gz"
        pairs = table(cocoa) + table(cocoa, target="informal") if cocoa.exists() else []
        for name, count in counts.items():
            pairs += draw(table(train / f"{name}.en-{to}.tsv.gz"), count, random)
        rows = [("source", "target"), *pairs]
        (folder / f"{to}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    (folder / "tests.txt").write_text("".join(f"{source}\n" for source in test_sources(data)), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
