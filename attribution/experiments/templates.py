"""The units that a bootstrap draws. There is a limit to them, since each log may have a task of its own."""

from zlib import crc32

MOST_UNITS = 1000


class Templates:
    """Each of the first templates is a unit. Any later one joins one of them, chosen by a hash of its name.

    A template is still drawn whole, and random groups of independent templates are independent too.
    So an interval keeps its meaning and, but for chance, its width.
    """

    def __init__(self) -> None:
        self._units: list[str] = []
        self._known: set[str] = set()
        self.grouped = False
        """Whether there were more templates than units."""

    def __len__(self) -> int:
        return len(self._units)

    def add(self, template: str) -> None:
        if template in self._known:
            return
        if len(self._units) < MOST_UNITS:
            self._units.append(template)
            self._known.add(template)
        else:
            self.grouped = True

    def unit_of(self, template: str) -> str:
        """For one that has been added."""
        if template in self._known:
            return template
        return self._units[crc32(template.encode(errors="surrogatepass")) % MOST_UNITS]
