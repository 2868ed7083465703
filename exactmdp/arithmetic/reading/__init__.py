"""Numbers and expressions as people type them."""
