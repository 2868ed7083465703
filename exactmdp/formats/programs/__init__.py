"""Models that are described and not listed: by rules in a model file, or by a program that Storm builds."""
