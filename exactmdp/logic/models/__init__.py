"""Statements on a concrete model, and the search for counterexamples."""
