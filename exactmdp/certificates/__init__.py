"""Certificates, which a separate checker confirms without solving anything."""
