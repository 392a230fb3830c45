"""What tests share: the command line, evaluation data, and small records."""

import subprocess
import sys
from pathlib import Path

import pytest

from cascade import Hypothesis, Text

ROOT = Path(__file__).parent.parent


def data(relative):
    """A path in the evaluation data beside the checkout. The test skips without it."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        pytest.skip("needs the evaluation data")
    return path


def cli(*arguments, code=0, **options):
    """Run the real command and check its exit code."""
    command = [sys.executable, "-m", "cascade", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == code, result.stderr
    return result


def text(*hypotheses, id="1", **fields):
    return Text(id=id, hypotheses=tuple(map(Hypothesis, hypotheses)), **fields)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return path
