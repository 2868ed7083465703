"""Turning the steps of a written proof into uses of the kernel's rules."""
