"""How large a spec may be. Each limit is far above real use, and keeps a refusal quick."""

MOST_CHARACTERS = 1_000_000
MOST_NESTING = 40
MOST_DIGITS = 50
MOST_ERRORS = 100
