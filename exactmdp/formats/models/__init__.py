"""One file for each format or foreign library that holds a model."""
