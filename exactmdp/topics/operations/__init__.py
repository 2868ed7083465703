"""The topics of operations research: the methods of average cost, constraints, indices and stages."""
