"""Models in sheets that are no plain table of transitions: matrices, rows without a header, and rewards apart."""
