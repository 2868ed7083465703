"""Values and actions by state, from text, sheets and Python objects."""
