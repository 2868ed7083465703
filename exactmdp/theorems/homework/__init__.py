"""Proofs as homework: a teacher's solution is the sheet that answers are marked against."""
