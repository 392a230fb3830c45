#!/usr/bin/env python3
"""Makes n-best lists for transcripts that have no audio, by speaking and recognising them.

The lists keep their ranks and lose their scores, so that weights tuned on them suit lists that have none.

    synthesise_lists.py IWSLT.TED.dev2010.en-fr.en.xml dev-lists.jsonl
"""

import argparse
from pathlib import Path

import cascade
from cascade import Hypothesis


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transcripts")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    speech = cascade.stage("speak", args.transcripts, language="en", track=False)
    heard = cascade.stage("whisper", speech, model="openai/whisper-tiny", nbest=5)
    ranked = [segment.with_hypotheses(Hypothesis(each.text) for each in segment.hypotheses) for segment in heard]
    cascade.convert(ranked, args.output)


if __name__ == "__main__":
    main()
