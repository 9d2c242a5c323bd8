"""Results to reports: a command's module builds a `document`, and a format's module writes it. Nothing is judged."""
