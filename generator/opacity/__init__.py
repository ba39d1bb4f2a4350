"""The opacity dial: finds a scenario's labels, draws new ones, and renames them throughout."""
