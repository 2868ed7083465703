"""Sequences that follow a linear recurrence: their formulas in n, and their signs."""
