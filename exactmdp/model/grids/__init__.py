"""The parts of a grid world: its drawing, its moves and its options. `model/grid.py` makes rows of them."""
