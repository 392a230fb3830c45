"""Mixes the corpora for the recipe `conversation-adapter`: its two rounds of tables, and the sources to keep out.

    python tools/prepare_conversation.py DATA/text FOLDER

docs/training.md lists the corpora.
"""

import heapq
import re
import sys
from collections import Counter
from math import log
from pathlib import Path
from random import Random

from conversation_bleu import lines, table

Pairs = list[tuple[str, str]]

# How many pairs each round takes from each corpus, beside CoCoA-MT's.
FIRST = {"fr": {"tatoeba": 2800, "tico19": 150}, "de": {"tatoeba": 1700, "bcontrast": 800}, "ro": {"tatoeba": 700}}
SECOND = {"fr": {"tatoeba": 5400, "tico19": 60}, "de": {"tatoeba": 2200, "bcontrast": 200}, "ro": {"tatoeba": 300}}
UNMARKED = 0.15  # of the second round's sources lose their full stop, as speech that is cut off does
LITERARY = re.compile(r"èrent\b|[âîû]mes\b|\b(?:f[ui]t|eut|dut|vint|prit|mit|put)\b|\b(?:je |j')\w{3,}[^rf]ai\b", re.I)


def draw(pairs: Pairs, count: int, random: Random) -> Pairs:
    """Each source once, with a chance in proportion to its words: most are short, and a short one teaches little."""
    distinct = dict(random.sample(pairs, len(pairs))).items()
    return sorted(distinct, key=lambda pair: random.expovariate(len(pair[0].split()) or 1))[:count]


def phrases(source: str) -> set[tuple[str, ...]]:
    words = [word for word in re.findall(r"[\w']+|[?!]", source.lower()) if word not in ("tom", "tom's", "mary")]
    return {tuple(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words) - size + 1)}


def cover(pairs: Pairs, count: int, learnt: Pairs, random: Random) -> Pairs:
    """The pairs with most of the common phrases that have not been met yet (feature decay; Biçici and Yuret, 2011)."""
    met = {source for source, _ in learnt}
    fresh = [pair for pair in dict(random.sample(pairs, len(pairs))).items() if pair[0] not in met]
    found = [phrases(source) for source, _ in fresh]
    common = Counter(phrase for each in found for phrase in each)
    seen = Counter(phrase for source in met for phrase in phrases(source))

    def entry(n: int) -> tuple[float, int]:
        worth = sum(log(common[phrase]) * 0.5 ** seen[phrase] for phrase in sorted(found[n]))
        return -worth / (len(fresh[n][0].split()) + 3), n  # three for the prompt, which each pair pays for

    waiting, chosen = sorted(map(entry, range(len(fresh)))), Pairs()
    while len(chosen) < count:
        stale = heapq.heappop(waiting)
        if (now := entry(stale[1])) > waiting[0]:
            heapq.heappush(waiting, now)
        else:
            chosen.append(fresh[now[1]])
            seen.update(found[now[1]])
    return chosen


def test_sources(data: Path) -> list[str]:
    tables = [pair for path in sorted(data.glob("conversation/test/*.tsv.gz")) for pair in table(path)]
    texts = [("diabla-en-fr/dialogue", "fr"), ("ted-en-fr/dev2010", "fr"), ("ted-en-fr/tst2010", "fr")]
    pairs = tables + [pair for stem, to in texts for pair in lines(data / stem, to)]
    return [source for source, _ in pairs + table(data / "ntrex/news.tsv.gz", "en", "fr")]


def write(path: Path, pairs: Pairs) -> None:
    path.write_text("".join("\t".join(row) + "\n" for row in [("source", "target"), *pairs]), "utf-8")


def main(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    train, drawing, random = data / "conversation/train", Random(0), Random(1)
    for to in FIRST:
        cocoa = train / f"cocoa.en-{to}.tsv.gz"
        registers = [table(cocoa), table(cocoa, target="informal")] if cocoa.exists() else []
        first = [pair for pairs in registers for pair in pairs]
        second = [random.choice(both) for both in zip(*registers, strict=True)]
        for name, count in FIRST[to].items():
            first += draw(pairs := table(train / f"{name}.en-{to}.tsv.gz"), count, drawing)
            spoken = [pair for pair in pairs if to != "fr" or not LITERARY.search(pair[1])]
            for source, target in cover(spoken, SECOND[to][name], first, random):
                second.append((source.removesuffix(".") if random.random() < UNMARKED else source, target))
        write(folder / f"first-{to}.tsv", first)
        write(folder / f"second-{to}.tsv", second)
    (folder / "tests.txt").write_text("".join(f"{source}\n" for source in test_sources(data)), "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
