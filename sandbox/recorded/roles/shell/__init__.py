"""Follows data through shell scripts, and through the programs that they run."""
