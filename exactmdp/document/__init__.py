"""A small model of a document, and the formulas, phrases and tables that documents share."""
