"""Values and distributions as formulas in the number of steps."""
