"""What operations research adds to a model: mean times, constraints, rates and stages."""
