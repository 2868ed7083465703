"""The features of the bundled models that have some."""
