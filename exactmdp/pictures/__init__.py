"""Grids, curves and graphs, drawn with matplotlib."""
