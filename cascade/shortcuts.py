"""`translate` and `transcribe`: built-in recipes, picked and adjusted to suit the input and the output."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cascade.api import complete, prepare
from cascade.engine.run import Run, execute
from cascade.errors import CascadeError
from cascade.inputs import Inputs, Loaded, PathLike, load
from cascade.languages import language_code
from cascade.outputs import Destination, is_folder
from cascade.recipe.plan import make_plan
from cascade.recipe.recipe import Recipe

_TIMELESS = ("txt", "tsv", "csv", "trn")


def translate(
    inputs: Inputs,
    to: str | Sequence[str],
    language: str | None = None,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    asr: str | None = None,
    mt: str | None = None,
    glossary: PathLike | None = None,
    speakers: bool = False,
    set: Mapping[str, Any] | None = None,
) -> Run:
    """Translate recordings, text or subtitles. The result is the run's `output`, and is written if asked."""
    targets = list(dict.fromkeys(map(language_code, to.split(",") if isinstance(to, str) else to)))
    source = load(inputs, ["audio", "subtitles", "text"], language)
    destination = _destination(source, output, format)
    changes: dict[str, Any] = {"mt.to": targets[0]} if len(targets) == 1 else {"mt.each": {"to": targets}}
    changes |= _given({"mt.model": mt, "mt.glossary": glossary})
    if source.header.kind == "audio":
        recipe = prepare("translate", {"audio": source}, _recognition(source, destination, asr, glossary, speakers))
    elif source.header.kind == "subtitles":
        recipe = prepare("translate-subtitles", {"text": load(inputs, "text", language), "cues": source})
    else:
        recipe = prepare("translate-text", {"text": source})
    return _deliver(recipe.vary(changes), "mt", source, destination, set or {})


def transcribe(
    inputs: Inputs,
    language: str | None = None,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    asr: str | None = None,
    glossary: PathLike | None = None,
    speakers: bool = False,
    set: Mapping[str, Any] | None = None,
) -> Run:
    """Transcribe recordings. The result is in the run's `output`, and written if `output` is given."""
    source = load(inputs, "audio", language)
    destination = _destination(source, output, format)
    recipe = prepare("transcribe", {"audio": source}, _recognition(source, destination, asr, glossary, speakers))
    return _deliver(recipe, "sentences", source, destination, set or {})


def _given(changes: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in changes.items() if value is not None}


def _destination(source: Loaded, output: PathLike | None, format: str | None) -> Destination | None:
    """Unless told otherwise: subtitles keep their format, manifests give tables, and recordings give text or SRT."""
    if output is None:
        return None
    first = next(iter(source), None)
    if source.header.kind == "subtitles":
        default = source.formats[0] if source.formats else "srt"
    elif first is not None and first.row is None and source.header.kind == "audio":
        default = "srt" if output != "-" and is_folder(output) else "txt"
    else:
        default = "txt" if source.header.numbered else "tsv"
    return Destination.of(output, format, default)


def _recognition(
    source: Loaded, destination: Destination | None, model: str | None, glossary: PathLike | None, speakers: bool
) -> dict[str, Any]:
    changes = _given({"asr.model": model, "asr.glossary": glossary})
    if speakers:
        changes["speakers"] = {"stage": "speakers", "after": "segment"}
    if destination and destination.format.name in _TIMELESS and all(audio.row is not None for audio in source):
        changes["asr.words"] = False  # nothing would show their times
    return changes


def _deliver(recipe: Recipe, text: str, source: Loaded, destination: Destination | None, set: Mapping[str, Any]) -> Run:
    """Run as far as the output needs: to the step `text`, or on to subtitles or speech."""
    writes = destination.format.writes if destination else ("text",)
    end = text
    if "text" not in writes and "audio" in writes:
        recipe, end = recipe.vary({"speak": {"stage": "speak", "input": f"${text}"}}), "speak"
    elif "subtitles" in writes and destination and destination.format.name != "jsonl":
        # The beam's runners-up cost nothing, and give a shorter wording where there is no time to read the best.
        recipe, end = recipe.vary({"mt.nbest": 4} if text == "mt" else {}), "subtitles"
    if (swapped := set.get("asr.stage", "whisper")) != "whisper" and "asr.model" in _settings(recipe):
        set = {"asr.stage": swapped, "asr.model": _settings(recipe)["asr.model"], **set}
    plan = make_plan(recipe.vary(set), [end])
    if destination:
        destination.check(plan.nodes[plan.ends[0]].header.kind, plan.paths)
        if destination.format.unit == "document":
            destination.check_one_document(source)
        if len(plan.ends) > 1 and destination.path is None:
            raise CascadeError("several languages need -o: a folder, or a file name that gets each language added")
    run = execute(plan)
    for name in plan.ends if destination else ():
        assert destination
        path = destination.path
        if path and len(plan.ends) > 1 and not destination.is_folder:
            path = Path(path).with_suffix(f".{run[name].header.language}{path.suffix}")
        if len(run[name]) or not run.failures:
            run.written += replace(destination, path=path).write(run[name], plan.paths)
    return complete(run)


def _settings(recipe: Recipe) -> dict[str, Any]:
    return {f"{name}.{key}": s.value for name, step in recipe.steps.items() for key, s in step.settings.items()}
