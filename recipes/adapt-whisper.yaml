# Whisper fine-tuned on one manifest (audio and text) and scored on another. `cascade ablate` adds the original.
inputs:
  train: audio
  test: audio
  reference: {kind: text, path: $test}
steps:
  adapted: {stage: train-asr, input: $train, model: openai/whisper-tiny}
  asr:     {stage: whisper, input: $test, model: $adapted}
  wer:     {stage: score, metric: wer, reference: $reference, normalise: basic}
variants:
  original: {asr: {model: openai/whisper-tiny}}
