"""Naming the slip behind wrong figures."""
