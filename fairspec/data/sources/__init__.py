"""Each kind of file or frame, as a `Relation`. A source finds the table, and never says what its values mean."""
