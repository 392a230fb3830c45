"""Stages from audio to audio: where speech is, and who speaks."""
