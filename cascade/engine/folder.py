"""A run folder: a copy of each step's output, and a `run.json` that says how it was made."""

import platform
import shutil
from pathlib import Path
from typing import Any

import msgspec

from cascade import __version__, models
from cascade.engine.keys import libraries
from cascade.engine.run import Result, Run
from cascade.files import atomic
from cascade.interface import Model, ShellCommand
from cascade.options import declared, values_in
from cascade.outputs import Destination, check_model_destination, check_writable, export_model
from cascade.recipe.graph import Link, Plan


def check_folder(plan: Plan, folder: Path) -> None:
    """Refuse, before any work, a folder whose files would replace an input or someone's own."""
    check_writable(folder, (), folder=True)
    for node in plan.nodes.values():
        if node.header.kind == "model":
            check_model_destination(folder / node.name, plan.paths)
        else:
            check_writable(folder / f"{node.name}.jsonl", plan.paths)


def write_folder(run: Run, folder: Path) -> None:
    for name, result in run.steps.items():
        if isinstance(result.output, Path):
            export_model(result.output, folder / name)
            continue
        with atomic(folder / f"{name}.jsonl") as partial:
            shutil.copyfile(result.output.files[0].path, partial)  # a copy, so that editing it leaves the cache alone
        for format in result.node.save:
            Destination.of(f"{folder / name}/", format).write(result.output, run.plan.paths)
    summary = {
        "recipe": run.plan.recipe.name,
        "versions": {"cascade": __version__, "python": platform.python_version()},
        "inputs": {
            name: {"paths": loaded.names, "kind": loaded.header.kind} for name, loaded in run.plan.inputs.items()
        },
        "steps": {name: _describe(result) for name, result in run.steps.items()},
        "failures": [str(error) for error in run.failures],
    }
    with atomic(folder / "run.json") as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(summary, enc_hook=_plain)) + b"\n")
    run.written.append(folder)


def _describe(result: Result) -> dict[str, Any]:
    node = result.node
    options = {name: node.options.get(name, option.default) for name, option in declared(node.stage).items()}
    return {
        "stage": node.stage_name,
        "input": str(node.input),
        "options": {name: str(value) if isinstance(value, Link) else value for name, value in options.items()},
        "models": {str(value): models.revision(value) for value in values_in(options) if isinstance(value, Model)},
        "fingerprint": result.stage.fingerprint(result.languages),
        "libraries": libraries(node.stage.__module__),
        "key": result.key,
        "seconds": round(result.seconds, 2),
        "cached": result.cached,
    }


def _plain(value: Any) -> str:
    return value.line if isinstance(value, ShellCommand) else str(value)
