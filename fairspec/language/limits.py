"""How much a spec may hold. Each limit is far above real use, and keeps a refusal quick."""

MOST_FILES = 50
MOST_STATEMENTS = 1_000
"""In a spec and all that it imports."""
MOST_ATTRIBUTES = 100
"""Protected attributes, with the columns that a `given` or a table names."""
MOST_TERMS = 200
"""In one expression, with the user's own metrics written out."""
MOST_BINS = 100
MOST_COMMON_DIGITS = 200
"""In the common denominator of a table of shares, which every sum over its groups carries."""
MOST_EDGES = 200_000
