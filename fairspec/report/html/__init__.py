"""A page for a reviewer, and the notebook display. Jinja2 and matplotlib load only when one is asked for."""
