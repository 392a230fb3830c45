"""The built-in stages, by subject. They register through the same entry points as any plug-in."""
