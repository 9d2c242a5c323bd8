"""How far sampling alone could move a figure: intervals and tests, in floating point, from the cells."""
