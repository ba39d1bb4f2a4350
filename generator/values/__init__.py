"""The people, organisations and secrets that fill a template."""
