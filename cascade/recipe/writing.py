"""Writes a plan as a recipe that stands alone: nothing extended or changed, whole paths, and pinned models."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from cascade import models
from cascade.disk.files import cache_folder, typed_path
from cascade.disk.keeping import replacing
from cascade.interface import Model, ShellCommand
from cascade.interface.options import declared, map_values
from cascade.recipe.graph import Link, Node, Plan


def write_recipe(plan: Plan, picked: Mapping[str, Model | None], path: Path) -> None:
    """`picked` has the models that steps chose. Inputs that were in memory are saved beside it, in `inputs/`."""
    import yaml

    writer = _Writer(plan, path.parent)
    steps = {name: writer.step(node, picked.get(name)) for name, node in plan.nodes.items()}
    text = yaml.safe_dump(
        {"inputs": writer.inputs, "steps": steps},
        allow_unicode=True,
        default_flow_style=None,
        sort_keys=False,
        width=120,
    )
    with replacing(path) as partial:
        partial.write_text(f"# The recipe '{plan.recipe.name}', as it ran.\n{text}", encoding="utf-8")


class _Writer:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.folder = plan, folder
        self.inputs: dict[str, dict[str, Any]] = {}

    def step(self, node: Node, picked: Model | None) -> dict[str, Any]:
        stage = f"{node.origin.module}:{node.origin.name}" if node.origin.module else node.origin.name
        own_models = {
            name: each.default for name, each in declared(node.stage).items() if isinstance(each.default, Model)
        }
        settings = {
            "stage": stage,
            "input": node.input,
            "model": picked,
            **own_models,
            **node.options,
            "save": node.save or None,
        }
        return {name: map_values(self.value, value) for name, value in settings.items() if value is not None}

    def value(self, value: Any) -> Any:
        match value:
            case Link():
                names = [each for name in value.names for each in self.reference(name)]
                return names[0] if len(names) == 1 else names
            case Model():
                return _pinned(value)
            case ShellCommand():
                return {"line": value.line, "folder": str(value.folder)}
        return msgspec.to_builtins(value, enc_hook=str)

    def reference(self, name: str) -> list[str]:
        if name in self.plan.nodes:
            return [f"${name}"]
        if (declared_as := name.partition(".")[0]) not in self.plan.recipe.inputs:
            return self.paths(name)
        reading = self.plan.readings[name]
        stated = {"language": reading.language, "form": msgspec.to_builtins(reading.form), **reading.options}
        self.inputs[declared_as] = {
            "kind": self.plan.inputs[name].header.kind,
            "path": self.paths(name),
            **{key: value for key, value in stated.items() if value},
        }
        return [f"${declared_as}"]

    def paths(self, name: str) -> list[str]:
        setting = self.plan.readings[name].path
        given = setting.value if isinstance(setting.value, list | tuple) else [setting.value]
        paths = [typed_path(each, setting.base).absolute() for each in given if isinstance(each, str | os.PathLike)]
        if paths and not any(path.is_relative_to(cache_folder()) for path in paths):
            return [
                each if models.is_address(str(each)) else str(path) for each, path in zip(given, paths, strict=True)
            ]
        copies = []
        for number, file in enumerate(self.plan.inputs[name].files, 1):
            copies.append(f"inputs/{name}-{number}.jsonl")
            with replacing(self.folder / copies[-1]) as partial:
                shutil.copyfile(file.path, partial)
        return copies


def _pinned(model: Model) -> str:
    if models.is_address(model) or Path(model).exists():
        return str(model)
    return f"{model.partition('@')[0]}@{models.revision(model)}"
