"""The table of cells in exact numbers, and what a requirement comes to on it. `check` and `eval` share both."""
