"""What the results of the solvers are made of."""
