"""Translation while the speaker is still talking."""
