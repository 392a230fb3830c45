"""Expands `each`: a step runs once for every value, and so does every step that reads it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from cascade.options import map_values
from cascade.recipe.recipe import Recipe, Setting, Step

Choice = dict[str, str]


def fan_out(recipe: Recipe) -> tuple[Recipe, dict[str, list[str]]]:
    """The recipe with `mt` become `mt-fr` and `mt-de`, and the new names of each step."""
    copies: dict[str, dict[str, Choice]] = {}
    steps: dict[str, Step] = {}
    for name, step in recipe.steps.items():
        settings = {**step.settings, "input": recipe.input_of(name)}
        each = settings.pop("each", Setting(None))
        own = [{}] if step.dropped else _choices(each, settings)
        sources = [source for source in recipe.sources(name) if source in copies]
        copies[name] = {}
        for mine, read in product(own, product(*(copies[source].items() for source in sources))):
            parts = [*(choice for _, choice in read), mine]
            choice = {key: value for part in parts for key, value in part.items()}
            if all(choice[key] == value for part in parts for key, value in part.items()):
                renamed = {f"${source}": f"${copy}" for source, (copy, _) in zip(sources, read, strict=True)}
                copy = "-".join([name, *(re.sub(r"[^\w-]+", "_", value) for value in choice.values())])
                copies[name][copy] = choice
                filled = {key: _fill(setting, renamed, choice) for key, setting in settings.items()}
                steps[copy] = replace(step, settings=filled | {key: replace(each, value=choice[key]) for key in mine})
    return replace(recipe, steps=steps), {name: list(named) for name, named in copies.items()}


def _choices(each: Setting, settings: Mapping[str, Setting]) -> list[Choice]:
    if each.value is None:
        return [{}]
    if not isinstance(each.value, Mapping) or not all(isinstance(v, list) and v for v in each.value.values()):
        raise each.error("each gives a list of values for an option, such as {to: [fr, de]}")
    lists = {option: values for option, values in each.value.items() if option not in settings}
    return [dict(zip(lists, map(str, values), strict=True)) for values in product(*lists.values())]


def _fill(setting: Setting, renamed: dict[str, str], choice: Choice) -> Setting:
    """Point references at this copy's sources, and put its values in place of `{option}`."""

    def fill(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        for option, chosen in choice.items():
            value = value.replace(f"{{{option}}}", chosen)
        return renamed.get(value, value)

    return replace(setting, value=map_values(fill, setting.value)) if choice else setting
