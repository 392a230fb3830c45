"""The `command` stage."""

import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from msgspec.structs import replace

from cascade import Audio, CascadeError, CorpusStage, Cue, Form, Language, Lattice, Parallel, Records, Text
from cascade.inputs import load
from cascade.interface import ShellCommand
from cascade.outputs import Destination
from cascade.rows import pair
from cascade.typedfile import Header

Anything = Text | Audio | Lattice | Parallel | Cue


class Command(CorpusStage[Anything, Anything]):
    """Run any program that reads and writes a known format.

    It gets its input on standard input, or in the file `{input}`, and answers on standard output, or in the file
    `{output}`. Text that comes back as lines or by id keeps each segment's place and times. Data never reaches the
    shell. Files named in the command count towards the cache key.
    """

    run: Annotated[ShellCommand, "The command line, run in the recipe's folder."]
    reads: Annotated[str | None, "The format that the program reads; txt for text, else tsv."] = None
    writes: Annotated[str, "The format that the program writes."] = "txt"
    gives: Annotated[Literal["text", "audio", "lattice", "parallel", "subtitles"], "The kind of its output."] = "text"
    to: Annotated[Language | None, "The language of its output, if it translates."] = None
    files: Annotated[tuple[Path, ...], "Other files or folders that its result depends on."] = ()

    def describe(self, given: Header, output: Header) -> Header:
        self._destination(Path("input"), given).check(given.kind)
        return replace(output, kind=self.gives, form=Form(), language=self.to or given.language)

    def fingerprint(self, languages: Sequence[str | None]) -> object:
        paths = (
            self.run.folder / word for word in re.findall(r"""(?<=['"])[^'"]+(?=['"])|[^\s'"<>|;&=]+""", self.run.line)
        )
        return [path for path in paths if len(path.name) < 200 and path.is_file()]

    def process(self, corpus: Records[Anything]) -> Iterable[Anything]:
        segments = list(corpus)
        with TemporaryDirectory() as folder:
            sent = self._destination(Path(folder, "input"), corpus.header)
            assert sent.path
            # Each segment is its own row for the program, however the input was cut.
            rows = segments if sent.format.name == "jsonl" else [replace(s, row=s.id) for s in segments]
            sent.write(load(rows, corpus.header.kind) if rows else corpus)
            answer = Path(folder, f"output.{self.writes}")
            self._execute(sent.path, answer)
            answers = load(answer, self.gives, self.to, options={"format": self.writes})
        if self.gives != "text" or self.writes in ("jsonl", "ctm", "stm", "srt", "vtt", "ass"):
            return answers
        pairs = pair(segments, answers, by_order=answers.header.numbered, names=("the input", "the command's output"))
        return [self._in_place(segment, text) for segment, text in pairs]

    def _destination(self, stem: Path, given: Header) -> Destination:
        format = Destination.of(None, self.reads or ("txt" if given.kind == "text" else "tsv")).format
        return Destination(stem.with_suffix(f".{format.name}"), format)

    def _execute(self, input: Path, output: Path) -> None:
        line = self.run.line.replace("{input}", shlex.quote(str(input))).replace("{output}", shlex.quote(str(output)))
        captured = output.with_name("log") if "{output}" in self.run.line else output
        with input.open("rb") as stdin, captured.open("wb") as stdout:
            done = subprocess.run(
                line, shell=True, cwd=self.run.folder, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
            )
        if done.returncode or not output.exists():
            last = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
            raise CascadeError(f"`{self.run.line}` exited with code {done.returncode}: {last or 'it wrote no result'}")

    def _in_place(self, segment: Any, answer: Text) -> Text:
        hypotheses = answer.hypotheses
        if isinstance(segment, Text) and self.to:
            hypotheses = tuple(replace(hypothesis, source=segment.best) for hypothesis in hypotheses)
        elif isinstance(segment, Text) and len(hypotheses) == 1:
            hypotheses = (segment.best.reworded(answer.text),)
        text: Text = segment.to(Text, hypotheses=hypotheses, language=self.to or segment.language)
        return text
