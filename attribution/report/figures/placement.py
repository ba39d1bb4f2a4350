"""Labels for scattered points, each in the nearest free place."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

Pair: TypeAlias = tuple[float, float]
Box: TypeAlias = tuple[float, float, float, float]
"""Its centre, and half its width and height."""

_CLEARANCE = 5
_STEP = 2
_ALONG = np.linspace(0.3, 1, 10)
"""Where a leader line is tested. Not at its start, which may well lie on the front."""
_DETOUR = 60
"""How much further away a label goes, to keep its leader line clear of other labels and lines."""


class Spot(NamedTuple):
    centre: Pair
    edge: Pair
    """Where a line from the point meets the label."""


def place(
    points: Sequence[Pair], sizes: Sequence[Pair], avoid: Sequence[Pair], area: Pair
) -> list[Spot] | None:
    """A spot for each label, clear of the others, the points and `avoid`. None if the area is too small."""
    x, y = np.arange(0, area[0], _STEP)[None, :], np.arange(0, area[1], _STEP)[:, None]
    marks: list[Box] = [(*point, _CLEARANCE, _CLEARANCE) for point in points]
    drawn: list[Box] = [(*each, 1.5, 1.5) for each in avoid]
    spots = []
    for (point_x, point_y), (width, height) in zip(points, sizes, strict=True):
        across, up = width / 2 + 1, height / 2 + 0.5
        free = (across <= x) & (x <= area[0] - across) & (up <= y) & (y <= area[1] - up)
        for other_x, other_y, other_across, other_up in (*marks, *drawn):
            free &= (abs(x - other_x) >= across + other_across) | (abs(y - other_y) >= up + other_up)
        if not free.any():
            return None
        reach_x = np.clip(point_x, x - across, x + across) - point_x
        reach_y = np.clip(point_y, y - up, y + up) - point_y
        line_x, line_y = point_x + reach_x[..., None] * _ALONG, point_y + reach_y[..., None] * _ALONG
        # Of places equally near, one level with the point reads best.
        cost = np.hypot(reach_x, reach_y) + 0.2 * abs(y - point_y) + 0.02 * abs(x - point_x)
        for other_x, other_y, other_across, other_up in drawn:
            level, aligned = abs(line_y[:, 0] - other_y) < other_up, abs(line_x[0] - other_x) < other_across
            # The product is true where some part of the line is in both the box's rows and its columns.
            cost += _DETOUR * (level @ aligned.T)
        row, column = np.unravel_index(np.where(free, cost, np.inf).argmin(), free.shape)
        centre = float(x[0, column]), float(y[row, 0])
        spots.append(Spot(centre, (float(line_x[0, column, -1]), float(line_y[row, 0, -1]))))
        drawn.append((*centre, across, up))
        marks += [(*each, 0, 0) for each in zip(line_x[0, column], line_y[row, 0], strict=True)]
    return spots
