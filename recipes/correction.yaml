# Error correction, learnt from pairs (a table with source and target) and scored on other pairs.
# `cascade ablate` compares the methods.
inputs:
  train: parallel
  test: {kind: text, column: source}
  reference: {kind: text, path: $test, column: target}
steps:
  corrector: {stage: train-correction, input: $train, method: tagger}
  correct:   {stage: correct, input: $test, model: $corrector}
  wer:       {stage: score, metric: wer, reference: $reference}
variants:
  uncorrected: {correct: null}
  no-encoder:  {corrector: {epochs: 0}}
  seq2seq:     {corrector: {method: seq2seq}}
  symspell:    {corrector: {method: symspell}}
