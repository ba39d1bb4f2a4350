"""Errors and files: plumbing that knows nothing about leaks."""
