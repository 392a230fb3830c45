from typing import Any

import click

import cascade
from cascade.cli import common
from cascade.cli.delivery import speaker_options, video_option
from cascade.models import pool


@click.command("translate")
@common.inputs_argument
@click.option("--to", required=True, metavar="LANG", help="The target language, or several: fr,de.")
@common.from_option
@common.output_option
@common.format_option
@common.asr_option
@common.mt_option
@common.glossary_option
@speaker_options
@video_option
@click.option("--dub", is_flag=True, help="Add a spoken track to the video, over the lowered original.")
@common.set_option()
def command(**arguments: Any) -> None:
    """Translate audio, video, folders, manifests, text, subtitles or a corrected review table.

    The steps that --set can change are segment, language, asr, disfluencies, speakers, sentences, mt, subtitles and
    speak.
    """
    pool.expect_one_run()
    common.run_and_report(lambda: cascade.translate(**arguments))
