"""What changes at γ = 1, where a value is a limit and may be infinite."""
