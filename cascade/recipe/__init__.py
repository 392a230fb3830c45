"""Recipes: reading them, changing them, and checking them into a plan."""
