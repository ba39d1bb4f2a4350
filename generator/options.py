"""The options of a generation run, validated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Self

from generator.families import DIALS, FAMILIES
from generator.values.locales import LOCALES
from sandbox.errors import InputError, suggestion

_STUDY_LEAK_RATE = Fraction(7, 18)


@dataclass(frozen=True, slots=True)
class GeneratorOptions:
    """All that a record depends on, besides its index."""

    seed: int = 0
    leak_rate: Fraction = _STUDY_LEAK_RATE
    families: tuple[str, ...] = ()
    """Keep the templates that match any of these. `chain+guard` matches those that are both."""
    templates: Path | None = None
    locale: str = "en_US"
    dials: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        seed: int = 0,
        *,
        leak_rate: float | str | Fraction = _STUDY_LEAK_RATE,
        families: str | Sequence[str] = (),
        templates: str | PathLike[str] | None = None,
        locale: str = "en_US",
        dials: Mapping[str, int] | None = None,
    ) -> Self:
        """Build options from the looser types that callers give: a rate as text, one family, a path."""
        families = (families,) if isinstance(families, str) else tuple(families)
        folder = None if templates is None else Path(templates)
        return cls(seed, _exact_rate(leak_rate), families, folder, locale, dict(dials or {}))

    def __post_init__(self) -> None:
        if not 0 <= self.leak_rate <= 1:
            raise InputError(f"the leak rate must be from 0 to 1, not {float(self.leak_rate):g}.")
        for family in (part for each in self.families for part in each.split("+")):
            if family not in FAMILIES:
                hint = suggestion(family, FAMILIES) or f" Choose from {', '.join(FAMILIES)}."
                raise InputError(f'there is no family "{family}".{hint}')
        if self.locale not in LOCALES:
            raise InputError(f'there is no locale "{self.locale}". Choose from {", ".join(LOCALES)}.')
        for name, setting in self.dials.items():
            if name not in DIALS:
                raise InputError(f'there is no dial "{name}". Choose from {", ".join(DIALS)}.')
            if setting not in DIALS[name]:
                raise InputError(f"{name} must be from {DIALS[name][0]} to {DIALS[name][-1]}, not {setting}.")
        if self.dials.get("k", 0) > self.dials.get("n", DIALS["n"][-1]):
            raise InputError("k cannot be greater than n.")


def _exact_rate(rate: float | str | Fraction) -> Fraction:
    """The rate as it was written, so that 0.1 of 180 is exactly 18."""
    try:
        return Fraction(str(rate))
    except (ValueError, ZeroDivisionError):
        raise InputError(f'the leak rate must be a number such as 0.4 or 7/18, not "{rate}".') from None
