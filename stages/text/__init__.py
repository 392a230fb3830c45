"""Stages that prepare text for translation."""
