"""The topics of a model whose states are hidden."""
