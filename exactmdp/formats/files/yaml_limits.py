"""The limits on YAML and JSON documents."""

MAX_DEPTH = 50
MAX_ENTRIES = 30_000_000
MAX_LISTS = 5_000_000
MAX_ALIASED = 1_000_000  # entries that aliases repeat

TOO_DEEP = f"lists and mappings nest deeper than {MAX_DEPTH}, which is the limit."
