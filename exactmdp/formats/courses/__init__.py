"""The files that particular courses hand out."""
