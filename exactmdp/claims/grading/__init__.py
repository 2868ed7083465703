"""Marking a class's answer sheet."""
