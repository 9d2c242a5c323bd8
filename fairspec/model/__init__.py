"""A spec and its parts, apart from the text that they were read from."""
