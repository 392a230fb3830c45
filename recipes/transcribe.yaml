# Recordings to sentences and subtitles. This is what `cascade transcribe` runs.
inputs: {audio: audio}
steps:
  segment:   {stage: segment}
  asr:       {stage: whisper}
  sentences: {stage: sentences}
  subtitles: {stage: subtitles}
