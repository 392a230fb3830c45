"""BLEU of `translate` on conversation, talks and news, with the default model or another.

    python tools/conversation_bleu.py DATA/text --part development [--model google-t5/t5-base] [SET...]

docs/results/translation.md lists the corpora.
"""

from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
from translation_checks import read, segments

import cascade
from cascade.disk.textfile import read_text

CONVERSATION = ("cocoa-fr", "cocoa-de", "films-fr", "films-de", "diabla-fr")


class Corpus(NamedTuple):
    development: list[tuple[str, str]]
    test: list[tuple[str, str]]


def table(path: Path, source: str = "source", target: str = "target") -> list[tuple[str, str]]:
    return [(row[source], row[target]) for row in read(path)]


def lines(stem: Path, to: str) -> list[tuple[str, str]]:
    sides = (read_text(stem.with_suffix(f".{side}")).rstrip("\n").split("\n") for side in ("en", to))
    return list(zip(*sides, strict=True))


def every_fourth_apart(pairs: list[tuple[str, str]]) -> Corpus:
    return Corpus(pairs[::4], [pair for n, pair in enumerate(pairs) if n % 4])


def corpora(data: Path) -> dict[str, Corpus]:
    found = {}
    for to in ("fr", "de"):
        found[f"cocoa-{to}"] = every_fourth_apart(table(data / f"conversation/test/cocoa.en-{to}.tsv.gz"))
        found[f"films-{to}"] = every_fourth_apart(table(data / f"conversation/test/subtitles.en-{to}.tsv.gz"))
    dialogue = lines(data / "diabla-en-fr/dialogue", "fr")
    found["diabla-fr"] = Corpus(dialogue[:1000:3], dialogue[1000::2])
    french, german = (lines(data / f"ted-en-{to}/tst2010", to) for to in ("fr", "de"))
    found["ted-fr"] = Corpus(lines(data / "ted-en-fr/dev2010", "fr")[::5], french[::4])
    found["ted-de"] = Corpus(german[2::12], german[::4])
    for to in ("fr", "de", "ro"):
        news = table(data / "ntrex/news.tsv.gz", "en", to)
        found[f"news-{to}"] = Corpus(news[:500:4], news[500::2])
    return found


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("sets", nargs=-1)
@click.option("--part", type=click.Choice(Corpus._fields), required=True)
@click.option("--model")
@click.option("--plain", is_flag=True, help="Without pruning, checks, phrasebook or register.")
def main(data: Path, sets: tuple[str, ...], part: str, model: str | None, plain: bool) -> None:
    scores = {}
    for name, corpus in corpora(data).items():
        if not sets or name in sets:
            to, (sources, references) = name[-2:], zip(*getattr(corpus, part), strict=True)
            translated = cascade.stage(
                "translate", cascade.texts(sources), language="en", to=to, model=model, plain=plain
            )
            scores[name] = cascade.score("bleu", segments(references, to), translated).score
            click.echo(f"{name}\t{len(sources)} lines\t{scores[name]:.2f}")
    if scores.keys() >= set(CONVERSATION):
        click.echo(f"mean on conversation: {mean(scores[name] for name in CONVERSATION):.2f}")


if __name__ == "__main__":
    main()
