"""The topics whose results run over the range of a symbol."""
