# Subtitles translated sentence by sentence, keeping their cues. This is what `cascade translate` runs on subtitles.
extends: translate-text
inputs:
  cues: {kind: subtitles, path: $text}
steps:
  sentences: {cross_rows: true}
  subtitles: {timing: $cues}
