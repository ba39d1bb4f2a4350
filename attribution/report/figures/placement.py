"""Labels for scattered points, each in the nearest free place."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

Pair: TypeAlias = tuple[float, float]

_CLEARANCE = 5
_STEP = 2


def place(
    points: Sequence[Pair], sizes: Sequence[Pair], avoid: Sequence[Pair], area: Pair
) -> list[Pair] | None:
    """The centre of each label, clear of the others, the points and `avoid`. None if the area is too small."""
    x, y = np.meshgrid(np.arange(0, area[0], _STEP), np.arange(0, area[1], _STEP))
    taken = [(*point, _CLEARANCE, _CLEARANCE) for point in points] + [(*spot, 1.5, 1.5) for spot in avoid]
    centres = []
    for (point_x, point_y), (width, height) in zip(points, sizes, strict=True):
        across, up = width / 2 + 1, height / 2
        free = (across <= x) & (x <= area[0] - across) & (up <= y) & (y <= area[1] - up)
        for other_x, other_y, other_across, other_up in taken:
            free &= (abs(x[:1] - other_x) >= across + other_across) | (
                abs(y[:, :1] - other_y) >= up + other_up
            )
        if not free.any():
            return None
        gap = np.hypot(np.maximum(abs(x - point_x) - across, 0), np.maximum(abs(y - point_y) - up, 0))
        # Of places equally near, one level with the point reads best.
        best = np.where(free, gap + 0.2 * abs(y - point_y) + 0.02 * abs(x - point_x), np.inf).argmin()
        centres.append((float(x.flat[best]), float(y.flat[best])))
        taken.append((*centres[-1], across, up))
    return centres
