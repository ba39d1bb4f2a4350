"""How often something happened in a few samples, and how sure that is."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(hits: int, n: int) -> tuple[float, float]:
    """The 95% score interval. It has width even when all samples agree, and is 0 to 1 with none."""
    centre = hits + _Z**2 / 2
    reach = _Z * sqrt(hits * (n - hits) / max(n, 1) + _Z**2 / 4)
    weight = n + _Z**2
    return (centre - reach) / weight if hits else 0.0, (centre + reach) / weight if hits < n else 1.0


@dataclass(frozen=True, slots=True)
class Rate:
    hits: int
    n: int

    @property
    def value(self) -> float | None:
        return self.hits / self.n if self.n else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.hits, self.n)

    def __str__(self) -> str:
        if self.value is None:
            return "not known"
        low, high = self.interval
        return f"{self.hits}/{self.n} = {self.value:.0%} ({low:.0%} to {high:.0%})"
