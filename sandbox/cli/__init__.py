"""The `sandbox` command, and the pieces that all three commands share."""
