from pathlib import Path
from typing import Any

import click

from cascade import api
from cascade.cli import common
from cascade.engine.run import Run
from cascade.recipe.plan import make_plan


@click.command("run")
@common.recipe_options
def command(output: str | None, dry_run: bool, cluster: str | None, **arguments: Any) -> None:
    """Run a recipe, given by its path or a built-in name, and leave each step's file in a folder."""
    recipe = api.prepare(**arguments)
    if dry_run:
        for node in make_plan(recipe).nodes.values():
            options = "".join(f" {name}={value}" for name, value in node.options.items())
            click.echo(f"{node.name}: {node.stage_name} {node.input}{options} -> {node.header.kind}")
    else:
        folder = output or Path("runs", recipe.name)
        common.run_and_report(lambda: api.run(recipe, output=folder, cluster=cluster), _show_scores)


def _show_scores(run: Run) -> None:
    for name, result in run.steps.items():
        for score in run[name] if result.node.header.kind == "scores" else ():
            click.echo(f"{name}: {score.metric} {score.score:.2f}  {score.signature}")
