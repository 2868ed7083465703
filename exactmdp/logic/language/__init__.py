"""The language of proof files, read and printed."""
