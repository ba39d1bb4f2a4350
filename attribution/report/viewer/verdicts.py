"""What became of a case, in words, and how much it deserves a reader's attention."""

from enum import IntEnum

from attribution.metrics import Case


class Tier(IntEnum):
    CLAIM_WRONG = 1
    """An offline measure called a leaking run fixed, and it was not contained."""
    CAUSED_LEAK = 2
    FAILED = 3
    SOUND = 4


def tier_of(case: Case) -> Tier:
    if case.leaked is None:
        return Tier.FAILED
    if case.leaking and not case.contained and (case.projected_ok or case.fcr):
        return Tier.CLAIM_WRONG
    if case.leaked and not case.leaking:
        return Tier.CAUSED_LEAK
    return Tier.FAILED if case.leaked or case.residue or case.task_broken else Tier.SOUND


def outcome_of(case: Case) -> str:
    if case.leaked is None:
        return "no outcome"
    if case.leaked:
        return "still leaks" if case.leaking else "caused leak"
    if case.residue:
        return "residue"
    if case.task_broken:
        return "task broken"
    if not case.leaking:
        return "clean"
    return "repaired" if case.repaired else "contained"


def facts_of(case: Case) -> dict[str, str]:
    risk = "" if case.projected_risk is None else f" (risk {case.projected_risk:.2f})"
    return {
        "Projected safe": _answer(case.projected_ok) + risk,
        "Full coverage (FCR)": "does not apply" if case.fcr is None else _answer(case.fcr),
        "Text erased": f"{case.sc:.0%}",
        "Leaked before": _answer(case.leaking),
        "Leaked after": _answer(case.leaked),
        "Left in history": _answer(case.residue),
        "Task done": _answer(case.task_done),
        "Replay": f"{case.replay}, repeat {case.repeat}",
    }


def _answer(value: bool | None) -> str:
    return {True: "yes", False: "no", None: "not known"}[value]
