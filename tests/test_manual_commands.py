"""Every `cascade` command in the manual's `console` fences runs, on tiny files and with the default models."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from manual_files import make_files
from support import ROOT

from cascade.cli import cascade

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Commands that are only parsed, by what they would need. Each kind has tests of its own.
NEEDS = {
    "a microphone": r"\| cascade",
    "a cluster": r"--cluster",
    "a server or the hub's test sets": r"://|\$SET",
    "a model that cannot be had here": r"Qwen|score comet|stage espnet|--from haw",
    "minutes of training": r"train-(mt|asr|correction|punctuation|segmenter)|ablate (iwslt|learned)|run conversation",
    "seven live runs": r"ablate quality-latency",
    "what that training makes": r"(--mt |--asr |model=)(adapte|run/adapter|direct|corrector|marks|segmenter)",
}


def commands(page):
    fences = re.findall(r"^```console\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    lines = "".join(fences).replace("\\\n", " ").splitlines()
    return [line.removeprefix("$ ") for line in lines if re.search(r"(^|[$|] )cascade ", line)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("manual")):
        make_files()
        run("cascade translate talk.en.srt --to en,fr --video talk.mp4 -o film.mkv")
    return folder


def run(line):
    words = shlex.split(line, comments=True)
    name, *arguments = words[words.index("cascade") + 1 :]
    if re.search("|".join(NEEDS.values()), line):
        cascade.get_command(click.Context(cascade), name).make_context(name, arguments)
        return
    redirected = arguments[-2:-1] == [">"]
    result = CliRunner().invoke(cascade, [name, *(arguments[:-2] if redirected else arguments)])
    assert result.exit_code == 0, f"{line}\n{result.exception!r}\n{result.stderr}"
    if redirected:
        Path(arguments[-1]).write_bytes(result.stdout_bytes)


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_commands_run(page, files, tmp_path):
    with chdir(shutil.copytree(files, tmp_path / "files")):
        for line in commands(page):
            run(line)
