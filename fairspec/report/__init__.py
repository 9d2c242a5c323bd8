"""Results to text: one small module for each output format."""
