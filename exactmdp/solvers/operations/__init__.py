"""The methods of operations research: average cost round by round, frequencies, constraints and indices."""
