# Recognises a manifest with a CTC model: greedily, then with an n-gram model of `corpus`, and reports WER.
# The score of the lattices includes their oracle.
inputs:
  audio: audio
  corpus: text
  reference: {kind: text, path: $audio, column: text}
steps:
  lm:         {stage: train-lm, input: $corpus, bare: true}
  greedy:     {stage: ctc, input: $audio, beam: 1}
  lattices:   {stage: ctc, input: $audio, lm: $lm, lattice: true}
  consensus:  {stage: consensus}
  greedy-wer:    {stage: score, input: $greedy, metric: wer, reference: $reference, normalise: basic}
  lattices-wer:  {stage: score, input: $lattices, metric: wer, reference: $reference, normalise: basic}
  consensus-wer: {stage: score, input: $consensus, metric: wer, reference: $reference, normalise: basic}
