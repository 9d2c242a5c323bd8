"""Sizes past which data is refused, or read in another way."""

MAX_GROUPS = 20_000
"""Values of one protected attribute or `given` column."""

MAX_CELLS = 500_000
"""Combinations of values that the counting query may return."""

SAMPLE_ROWS = 20_000
"""Rows on which a causal graph is tested."""

MAX_SPARK_ROWS = 1_000_000
"""Rows that an audit of individuals brings back from Spark."""

MAX_TITLE_LINES = 200
"""Lines that are searched for the header, and for a footer."""

MAX_FIELD = 20_000_000
"""Characters in one field of a text file."""

MAX_EMPTY_CELLS = 5_000_000
"""Empty cells in the rectangle round a sheet's filled ones, where they are over 95% of it."""

SMALL_TABLE = 10_000
"""Rows up to which every column is searched for totals and notes, whatever the first column shows."""
