# Train a punctuation model on `corpus`, and score it on `test` with its case and marks removed.
# Each document of `test` is read as one unbroken stream; give `test.txt#documents=talks.txt` to name them.
inputs: {corpus: text, test: text}
steps:
  marks:     {stage: train-punctuation, input: $corpus}
  bare:      {stage: strip, input: $test}
  punctuate: {stage: punctuate, model: $marks, borders: false}
  f1:        {stage: score, metric: punctuation, reference: $test}
variants:
  ngram:     {marks: {method: ngram}}
  line-ends: {punctuate: {borders: true}}
