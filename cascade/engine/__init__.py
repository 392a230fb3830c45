"""Runs a checked recipe: cache keys, the store, shards and workers."""
