# What writing numbers in digits does to the word error rate of a recogniser that spells them out.
inputs: {transcript: text, reference: text}
steps:
  bare:    {stage: strip, input: $reference}
  numbers: {stage: numbers, input: $transcript}
  words:   {stage: strip}
  wer:     {stage: score, metric: wer, reference: $bare}
variants:
  spoken: {numbers: null}
