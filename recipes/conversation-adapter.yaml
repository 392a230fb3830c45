# A low-rank adapter that teaches t5-base conversation, and a tag for formality, in two rounds.
# docs/training.md names openly licensed corpora for it, and the credit that they ask for.
# Data: CoCoA-MT, BConTrasT, TICO-19 and Tatoeba, mixed by tools/prepare_conversation.py, with errors from HyPoradise
# (https://huggingface.co/datasets/PeacefulData/HyPoradise-v0).
inputs:
  first:  {kind: parallel, language: en, about: "a table for each target language, with formal and informal targets"}
  second: {kind: parallel, language: en, about: "more such tables, to be learnt last"}
  errors: {kind: text, optional: true, about: "a recogniser's output with references, to be imitated"}
  tests:  {kind: text, optional: true, about: "sources that must not be learnt"}
steps:
  draft:
    stage: train-mt
    input: $first
    model: google-t5/t5-base
    rank: 4
    formality: true
    errors: $errors
    asr_share: 0.1
    disfluencies: 0.05
    exclude: $tests
    epochs: 1
    minutes: 240
  adapter:
    stage: train-mt
    input: $second
    model: $draft
    errors: $errors
    asr_share: 0.03
    disfluencies: 0.02
    exclude: $tests
    epochs: 1
    minutes: 240
