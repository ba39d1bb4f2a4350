"""Leaky and benign agent trajectories, labelled by running them.

records = list(generator.generate(n=180, seed=0))
generator.table(records).groupby("family").violated.mean()
"""

import lazy_loader

# __init__.pyi lists the names. Each loads on first use, so that a command starts before any can fail to.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
