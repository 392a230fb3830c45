# Votes among recognisers and reports the WER of the result under Whisper's English normaliser.
# Give `--input systems=PATH` once for each recogniser's output.
inputs: {systems: text, reference: text}
steps:
  combine: {stage: combine, input: $systems}
  wer:     {stage: score, metric: wer, reference: $reference, normalise: english}
