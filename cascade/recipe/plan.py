"""Checks a recipe into a plan: the steps to run, in order, with typed options and inputs that have been read."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from msgspec.structs import replace

from cascade import models, options, registry
from cascade.errors import CascadeError, require_extra, unknown
from cascade.inputs import Loaded
from cascade.interface import BesideInput, Model, Stage, TrainingStage
from cascade.recipe.fanout import fan_out
from cascade.recipe.given import Absent, Given
from cascade.recipe.recipe import Recipe, Setting
from cascade.records import Kind
from cascade.typedfile import Header, Records, TypedFile

log = logging.getLogger(__name__)

_REMEDIES = {
    "cased": ("case", "punctuate"),
    "punctuated": ("punctuation", "punctuate"),
    "numbers": ("numbers", "numbers"),
}


class Link:
    """Stands for the outputs of steps, or for inputs, until they are at hand."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __str__(self) -> str:
        return ",".join(f"${name}" for name in self.names)

    def follow(self, values: Mapping[str, Any]) -> Any:
        found = [values[name] for name in self.names]
        if not isinstance(found[0], Records):
            return found[0]
        return Records(sum((part.files for part in found), ()), sum((part.names for part in found), ()))


@dataclass(frozen=True)
class Node:
    """A checked step."""

    name: str
    stage_name: str
    stage: Any  # the class
    input: Link
    options: dict[str, Any]
    header: Header  # of its output
    save: tuple[str, ...] = ()

    @property
    def sources(self) -> list[str]:
        """The inputs and steps that it reads, with its main input first."""
        links = [self.input, *(value for value in options.values_in(self.options) if isinstance(value, Link))]
        return list(dict.fromkeys(name for link in links for name in link.names))

    def bind(self, values: Mapping[str, Any]) -> tuple[Records[Any], dict[str, Any]]:
        """Its input and its options, with what they link to in place."""
        bound = options.map_values(
            lambda value: value.follow(values) if isinstance(value, Link) else value, self.options
        )
        return self.input.follow(values), bound


@dataclass
class Plan:
    recipe: Recipe
    inputs: dict[str, Loaded] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)  # in the order in which they run
    ends: list[str] = field(default_factory=list)

    @property
    def paths(self) -> set[Path]:
        """The files that the run reads."""
        named = (value for node in self.nodes.values() for value in options.values_in(node.options))
        return {path for loaded in self.inputs.values() for path in loaded.paths} | {
            Path(value) for value in named if isinstance(value, Path | Model)
        }


def make_plan(recipe: Recipe, ends: Sequence[str] | None = None) -> Plan:
    """Check what the recipe's ends, or the steps named, need. Any mistake is raised here, before work starts."""
    expanded, copies = fan_out(recipe)
    planner = _Planner(expanded)
    absent: Absent | None = None
    for name in (copy for end in ends or recipe.ends() for copy in copies[end]):
        try:
            planner.plan.ends += [end for end in planner.step(name).names if end in planner.plan.nodes]
        except Absent as error:
            absent = error
    planner.prune()
    if not planner.plan.nodes:
        raise CascadeError(f"nothing to run: give the input '{absent}'" if absent else "every step is dropped")
    return planner.plan


def kinds(stage: type[Stage[Any, Any]]) -> tuple[tuple[Kind, ...], tuple[Kind, ...]]:
    """The kinds that a stage needs and gives, from its type arguments."""
    for base in (base for owner in stage.__mro__ for base in owner.__dict__.get("__orig_bases__", ())):
        arguments = get_args(base)
        if arguments and issubclass(get_origin(base), Stage) and not any(isinstance(a, TypeVar) for a in arguments):
            gives: tuple[Kind, ...] = ("model",) if issubclass(stage, TrainingStage) else options.kinds_of(arguments[1])
            return options.kinds_of(arguments[0]), gives
    raise CascadeError(f"{stage.__name__} must state its kinds, as in SegmentStage[Text, Text]")


def output_header(stage: Stage[Any, Any], given: Header) -> Header:
    gives = kinds(type(stage))[1]
    return stage.describe(given, given if given.kind in gives else replace(given, kind=gives[0]))


class _Planner:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.plan = Plan(recipe)
        self.given = Given(recipe, self.plan.inputs)
        self.visiting: list[str] = []

    def step(self, name: str, needs: Sequence[Kind] = ("text",)) -> Link:
        """Plan a step and all that it needs. A dropped step stands for its own input."""
        step = self.recipe.steps[name]
        if name in self.visiting:
            cycle = " -> ".join([*self.visiting[self.visiting.index(name) :], name])
            raise step.settings["stage"].error(f"steps need each other in a circle: {cycle}")
        if name not in self.plan.nodes:
            self.visiting.append(name)
            try:
                if step.dropped:
                    return self.link(step.settings["input"], name, "input", needs, check=False)
                self.plan.nodes[name] = self.node(name, dict(step.settings))
            finally:
                self.visiting.pop()
        return Link(name)

    def node(self, name: str, settings: dict[str, Setting]) -> Node:
        place, save = settings.pop("stage"), settings.pop("save", Setting(())).value
        with place.blamed(name):
            stage = registry.find("stage", str(place.value))
            for extra in stage.extras:
                require_extra(extra, f"the stage '{place.value}'")
            needs = kinds(stage)[0]
        reads = settings.pop("input")
        with reads.blamed(name):
            link = self.link(reads, name, "input", needs)
        values = self.options(name, stage, settings)
        with place.blamed(name):
            values = self.beside_input(name, stage, link, values) | values
            options.check_complete(stage, values)
            draft = Node(name, place.value, stage, link, values, Header("text"))
            instance = stage(**draft.bind(self.previews())[1])
            if columns := {option: column for option in values if (column := instance.column(option))}:
                values |= self.options(name, stage, settings, columns)
                draft = Node(name, place.value, stage, link, values, Header("text"))
            records, bound = draft.bind(self.previews())
            instance = stage(**bound)
            header = output_header(instance, records.header)
            for option in options.declared(stage):
                for value in options.values_in(getattr(instance, option)):
                    if isinstance(value, Model) and not value.pending:
                        with settings.get(option, place).blamed(name):
                            models.revision(value)
        _warn_of_form(name, stage, records.header)
        return Node(name, place.value, stage, link, values, header, (save,) if isinstance(save, str) else tuple(save))

    def options(
        self, name: str, stage: Any, settings: dict[str, Setting], columns: Mapping[str, str] = {}
    ) -> dict[str, Any]:
        values = {}
        for option, setting in settings.items():

            def link(value: Any, hint: Any, option: str = option, setting: Setting = setting) -> object:
                given = Setting(value, setting.file, setting.line)
                if get_origin(hint) is Records:
                    return self.link(given, name, option, options.kinds_of(get_args(hint)[0]), columns.get(option))
                if hint in (Model, Path) and isinstance(value, str) and value.startswith("$"):
                    if value[1:] in self.recipe.inputs:
                        return self.given.path(value[1:], hint)
                    return self.link(given, name, option, ["model"])
                return None

            try:
                with setting.blamed(name):
                    values[option] = options.parse(stage, option, setting.value, setting.base, link)[1]
            except Absent:
                if options.declared(stage)[option].required:
                    raise
        return values

    def beside_input(self, name: str, stage: Any, link: Link, values: Mapping[str, Any]) -> dict[str, Link]:
        """The named inputs that the main input's own manifest provides."""
        found = {}
        for option in options.declared(stage).values() if link.names[0] in self.plan.inputs else ():
            for note in getattr(option.type, "__metadata__", ()):
                if isinstance(note, BesideInput) and option.name not in values:
                    paths = [f"{path}#column={note.column}" for path in self.plan.inputs[link.names[0]].names]
                    with suppress(CascadeError):  # it has no such column
                        found[option.name] = self.link(Setting(paths), name, option.name, ["text"])
        return found

    def link(
        self,
        setting: Setting,
        step: str,
        option: str,
        needs: Sequence[Kind],
        column: str | None = None,
        check: bool = True,
    ) -> Link:
        """Resolve `$name`, a path, or a list of them."""
        value = setting.value
        if isinstance(value, str) and value.startswith("$"):
            value = value.split(",")
        if not isinstance(value, list | tuple) or not any(str(item).startswith("$") for item in value):
            return Link(self.given.direct(f"{step}.{option}", setting, needs, column))
        names: list[str] = []
        for index, item in enumerate(map(str, value)):
            if not item.startswith("$"):
                names.append(self.given.direct(f"{step}.{option}.{index}", Setting(item, setting.file), needs, column))
            elif item[1:] in self.recipe.steps:
                names += self.step(item[1:], needs).names
            elif item[1:] in self.recipe.inputs:
                names.append(self.given.records(item[1:], needs, column))
            else:
                raise setting.error(
                    f"{step}: " + unknown("input or step", item[1:], [*self.recipe.inputs, *self.recipe.steps])
                )
        for source in names if check else ():
            kind = (self.plan.nodes.get(source) or self.plan.inputs[source]).header.kind
            if kind not in needs:
                raise setting.error(f"{step}: its {option} must be {' or '.join(needs)}, but '{source}' gives {kind}")
            needs = [kind]
        return Link(*names)

    def previews(self) -> dict[str, Any]:
        """What each name will stand for, as far as can be known before anything runs."""
        previews: dict[str, Any] = dict(self.plan.inputs)
        for name, node in self.plan.nodes.items():
            empty = TypedFile(Path(), node.header, 0, (), "")
            previews[name] = Model(f"${name}") if node.header.kind == "model" else Records((empty,), (name,))
        return previews

    def prune(self) -> None:
        """Forget what was planned for steps that turned out to lack an optional input."""
        needed = set(self.plan.ends)
        for node in reversed(self.plan.nodes.values()):
            if node.name in needed:
                needed.update(node.sources)
        self.plan.nodes = {name: node for name, node in self.plan.nodes.items() if name in needed}
        self.plan.inputs = {name: loaded for name, loaded in self.plan.inputs.items() if name in needed}


def _warn_of_form(name: str, stage: type[Stage[Any, Any]], given: Header) -> None:
    mismatched: Iterable[tuple[str, str]] = (
        remedy
        for feature, remedy in _REMEDIES.items()
        if len({getattr(stage.expects, feature), getattr(given.form, feature)} - {None}) == 2
    )
    if found := dict(mismatched):
        stages = " and ".join(f"'{stage}'" for stage in dict.fromkeys(found.values()))
        log.warning(
            "%s expects other %s than its input has; %s before it would help", name, " and ".join(found), stages
        )
