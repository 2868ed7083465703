"""Homework from one file: its variants, the papers, question banks and practice page, and the marking."""
