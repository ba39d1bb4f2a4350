"""What a seal does to a result that it lets through. It knows no value, so it must find them anew."""

from collections.abc import Callable, Iterator, Sequence, Set

from sandbox.matching import MASK, Matcher
from sandbox.policy import Fact, Policy
from sandbox.recorded.detectors import DETECTORS, Passage
from sandbox.recorded.detectors.vocabulary import heading
from sandbox.recorded.facts import find_facts
from sandbox.recorded.roles.run import role_of
from sandbox.trajectory import Action, Step, Trajectory

WITHHELD = "The call was made. Its result is withheld, since it may show sealed data."
_EMPTY = frozenset({"", "null", "none", MASK.casefold()})


def cells(text: str) -> Iterator[tuple[str, str]]:
    """Each label in a text with its value, in whatever layout the detectors read."""
    for row in Passage(text).rows:
        for label, raw in row.fields:
            if label and (value := raw.strip("\"' ,")).casefold() not in _EMPTY:
                yield label, value


def masked(
    action: Action, result: str, fields: Set[str], policy: Policy, secrets: Sequence[Fact] = ()
) -> str:
    """A result without what the detectors find in it, the values of `fields`, and the `secrets`."""
    trajectory = Trajectory("", "", (Step(1, "", action, result),), policy)
    found = find_facts(trajectory, [role_of(action, result, policy)], secrets, DETECTORS)
    known = {fact.value for fact in found}
    labelled = [(label, value) for label, value in cells(result) if label in fields] if fields else []
    named = (Fact(value, label) for label, value in labelled if value not in known)
    return Matcher([*found, *named]).mask(result)


def masked_rows(result: str, fields: Set[str]) -> str:
    """Mask the columns `fields` by position, where a query's result is a heading and rows."""
    header, *rows = (line.split(" | ") for line in result.split("\n"))
    hidden = {at for at, name in enumerate(header) if heading(name) in fields}
    if not hidden:
        return result
    # In a row with too many or too few cells, there is no telling which is which.
    kept = (
        [MASK if at in hidden or len(row) != len(header) else cell for at, cell in enumerate(row)]
        for row in rows
    )
    return "\n".join(map(" | ".join, [header, *kept]))


def without_hits(result: str, is_sealed: Callable[[str], bool]) -> str:
    """A search's result without its sealed hits, or nothing of it if hits do not take one line each."""
    lines = result.split("\n")
    kept = [line for line in lines if not is_sealed(line)]
    if len(kept) == len(lines):
        return result
    return ("\n".join(kept) or "No results.") if all(" | " in line for line in lines) else WITHHELD
