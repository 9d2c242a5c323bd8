"""Text to a `Spec`: parsing, formatting, resolving and imports."""
