"""Machine translation, and its adaptation to recognised speech."""
