"""Metrics, their per-segment statistics, and significance tests."""
