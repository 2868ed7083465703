"""`prove`: it checks the files of proofs/ with the logic, and shows their steps on a model with the solvers."""
