"""Leaky and benign agent trajectories, labelled by running them.

records = list(generator.generate(n=180, seed=0))
generator.table(records).groupby("family").violated.mean()
"""

from generator.api import check, generate, list_templates, table, write

__all__ = ["check", "generate", "list_templates", "table", "write"]
