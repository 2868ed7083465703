"""Theorems, proofs and counterexamples as documents."""
