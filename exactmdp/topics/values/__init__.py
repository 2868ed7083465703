"""The topics of optimal values, of a policy's values, and of a return."""
