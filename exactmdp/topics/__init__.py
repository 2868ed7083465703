"""One topic for each kind of result: its options, view, JSON, working, quantities and slips."""
