"""Seeded random lattices, and what brute force says of them."""

import random

from cascade import Lattice
from cascade.records import Arc


def random_lattice(seed, words=("a", "b", "c", "dd", ""), timed=False):
    rng = random.Random(seed)
    last = rng.randint(1, 7)
    spans = [(n, n + 1) for n in range(last)] + [
        sorted(rng.sample(range(last + 1), 2)) for _ in range(rng.randint(0, 9))
    ]
    arcs = (
        Arc(start, end, rng.choice(words), rng.uniform(-3, 0), rng.uniform(-2, 0))
        for start, end in sorted(map(tuple, spans))
    )
    return Lattice(
        id=f"utt{seed}",
        row=f"utt{seed}",
        arcs=tuple(arcs),
        times=tuple(n / 4 for n in range(last + 1)) if timed else (),
        acoustic_scale=rng.choice([1.0, 0.5]),
        lm_scale=rng.choice([1.0, 3.0]),
        word_penalty=rng.choice([0.0, -0.5]),
    )


def all_paths(lattice, node=0):
    """Each path as its score, its words and its arcs' indices."""
    if not any(arc.start == node for arc in lattice.arcs):
        yield 0.0, (), ()
    for index, arc in enumerate(lattice.arcs):
        if arc.start == node:
            own = (
                lattice.acoustic_scale * arc.acoustic
                + lattice.lm_scale * arc.lm
                + lattice.word_penalty * bool(arc.word)
            )
            for score, words, indices in all_paths(lattice, arc.end):
                yield own + score, (arc.word,) * bool(arc.word) + words, (index, *indices)


def sentences(lattice):
    """Each distinct text with its best log-probability, best first."""
    best = {}
    for score, words, _ in sorted(all_paths(lattice), reverse=True):
        best.setdefault(" ".join(words), score / max(lattice.acoustic_scale, lattice.lm_scale))
    return best
