"""Every command: its flags, and what it prints."""
