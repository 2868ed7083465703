"""`prove`, and statements on a concrete model: worked numbers, counterexamples, hypotheses that cannot hold."""
