"""The template language: YAML for structure, Jinja2 for text, compiled to a scenario."""
