"""Where a policy spends its time, and what it earns in the long run."""
