"""The limits on the size and nesting of the files that are read."""

MAX_BYTES = 256 * 2**20

# Sheets
MAX_ROWS = 5_000_000
MAX_CELLS = 40_000_000

# YAML and JSON
MAX_DEPTH = 50
MAX_ENTRIES = 30_000_000
MAX_LISTS = 5_000_000
MAX_ALIASED = 1_000_000  # entries that aliases repeat

TOO_DEEP = f"lists and mappings nest deeper than {MAX_DEPTH}, which is the limit."
