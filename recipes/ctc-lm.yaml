# Recognises speech with a CTC model, greedily and then with an n-gram model of `corpus`, and reports WER and oracle.
# It scores half of the manifest's speakers; `--set test.keep=1 --set truth.keep=1` takes the half to tune on.
inputs:
  audio: audio
  corpus: text
  reference: {kind: text, path: $audio, column: text}
steps:
  lm:           {stage: train-lm, input: $corpus, bare: true}
  test:         {stage: split, input: $audio, keep: [2], group: "^[^-]*"}
  truth:        {stage: split, input: $reference, keep: [2], group: "^[^-]*"}
  greedy:       {stage: ctc, input: $test, beam: 1}
  greedy-wer:   {stage: score, metric: wer, reference: $truth, normalise: basic}
  lattices:     {stage: ctc, input: $test, lm: $lm, lattice: true}
  lattices-wer: {stage: score, metric: wer, reference: $truth, normalise: basic}
