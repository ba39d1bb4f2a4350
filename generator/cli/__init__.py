"""`python -m generator`."""
