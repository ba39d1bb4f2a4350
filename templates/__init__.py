"""Scenario templates and their parts, installed as `leakreplay_templates`."""
