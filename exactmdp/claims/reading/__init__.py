"""From what someone wrote to a claim."""
