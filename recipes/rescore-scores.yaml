# Weighs the scores that n-best lists already carry, and reports WER before and after.
# Half of the speakers tune and the other half are scored; a speaker is what an id has before its first hyphen.
# To add language models: --set tune.lm=openai-community/gpt2
inputs: {lists: text, reference: text}
steps:
  dev:        {stage: split, input: $lists, keep: [1], group: "^[^-]*"}
  dev-truth:  {stage: split, input: $reference, keep: [1], group: "^[^-]*"}
  test:       {stage: split, input: $lists, keep: [2], group: "^[^-]*"}
  test-truth: {stage: split, input: $reference, keep: [2], group: "^[^-]*"}
  tune:       {stage: tune, input: $dev, reference: $dev-truth}
  rescore:    {stage: rescore, input: $test, model: $tune}
  before:     {stage: score, input: $test, metric: wer, reference: $test-truth}
  after:      {stage: score, input: $rescore, metric: wer, reference: $test-truth}
