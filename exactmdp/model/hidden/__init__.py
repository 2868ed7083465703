"""Models whose states are hidden, and controllers for them."""
