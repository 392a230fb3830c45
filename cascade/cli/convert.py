import time
from typing import Any

import click

import cascade
from cascade.cli import common


@click.command("convert")
@click.argument("input", type=click.Path())
@click.argument("output", type=click.Path())
@common.format_option
@common.from_option
def command(**arguments: Any) -> None:
    """Write INPUT in the format that OUTPUT's extension names. OUTPUT may be a folder, or - with --format."""
    started = time.perf_counter()
    common.report_written(cascade.convert(**arguments), started)
