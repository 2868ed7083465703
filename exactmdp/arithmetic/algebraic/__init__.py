"""Real algebraic numbers, and the intervals between them."""
