"""Leaky and benign agent trajectories, labelled by running them.

records = list(generator.generate(n=180, seed=0))
generator.table(records).groupby("family").violated.mean()
"""

from generator.api import generate, table

__all__ = ["generate", "table"]
