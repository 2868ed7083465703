"""Solving for every value of a symbol at once."""
