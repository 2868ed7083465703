"""The proof kernel, the language of proof files, and how proofs are checked and printed.

Only `kernel` is trusted for a theorem's truth, and `language.notation` for how it reads. Nothing here uses the solvers.
"""
