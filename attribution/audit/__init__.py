"""Audits a user's own traces: what leaked, where it came from, and which steps to erase."""
