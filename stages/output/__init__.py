"""What people watch and hear: subtitles and speech."""
