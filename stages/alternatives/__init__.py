"""Stages that choose among a system's alternatives: lattices, n-best lists and votes."""
