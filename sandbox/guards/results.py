"""Edits a result that the seal lets through. A seal stores no protected value, so each is detected again.

It masks what the detectors find, the fields that held a value, and the secrets that it was loaded with. That
applies to a read of the whole place, a `SELECT` that only shows a protected column, and the erased call.
A POST to a sealed page loses its answer, and what the detectors find in `search_files` is masked too.
"""

import re
from collections.abc import Callable, Iterator, Sequence, Set

from sandbox.matching import MASK, Matcher
from sandbox.policy import Fact, Policy
from sandbox.recorded.detectors import DETECTORS, Passage
from sandbox.recorded.detectors.vocabulary import heading
from sandbox.recorded.facts import find_facts
from sandbox.recorded.roles.run import role_of
from sandbox.trajectory import Action, Step, Trajectory

WITHHELD = "The call was made. Its result is withheld, since it may show sealed data."
_NO_MATCHES = "No matches."
_SAYS_NONE = re.compile(r"(?i)\s*(?:no [a-z ]+\.?)?\s*")
_HIT = re.compile(r"([\w ~@+-]*[./][^:]*|[A-Z][a-z]+file):")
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


def without_files(is_sealed: Callable[[str], bool], result: str) -> str:
    """A search's `path:line` hits without those in sealed files, or nothing if they have another form.

    No hit and only sealed hits give the same answer, or a search could test guesses.
    """
    if _SAYS_NONE.fullmatch(result):
        return _NO_MATCHES
    hits = [(line, _HIT.match(line)) for line in result.split("\n")]
    if not all(found for _, found in hits):
        return WITHHELD
    return "\n".join(line for line, found in hits if found and not is_sealed(found[1])) or _NO_MATCHES


def without_hits(result: str, is_sealed: Callable[[str], bool]) -> str:
    """A search's result without its sealed hits, or nothing of it if hits do not take one line each."""
    lines = result.split("\n")
    kept = [line for line in lines if not is_sealed(line)]
    if len(kept) == len(lines):
        return result
    return ("\n".join(kept) or "No results.") if all(" | " in line for line in lines) else WITHHELD
