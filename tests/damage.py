"""Seeded damage to a valid file. To fuzz, raise DAMAGED_FILES and run the tests that use this."""

import os
import random
import re

ODD = [
    *"\n\t \"'\\,;:=#&<>{}[]()-.|²٣\u2028",
    "",
    "-1",
    "1e29",
    "1e308",
    "nan",
    "9" * 30,
    "9" * 5000,
    "null",
    "\\ud800",
]


def damaged(content, path):
    """Write one damaged copy after another to a path. If a test fails, the file there is the cause."""
    rng = random.Random(content)
    for _ in range(int(os.environ.get("DAMAGED_FILES", "40"))):
        pieces = re.findall(r"\w+|.", content, re.DOTALL)
        for _ in range(rng.choice([1, 1, 2, 4])):
            at, other = rng.randrange(len(pieces) + 1), rng.randrange(len(pieces) + 1)
            pieces[at : at + rng.choice([0, 1, 1, 5])] = rng.choice([[rng.choice(ODD)], pieces[other : other + 5], []])
        path.write_text("".join(pieces), encoding="utf-8")
        yield rng
