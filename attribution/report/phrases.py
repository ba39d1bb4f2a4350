"""Phrases and caveats that several commands share. It imports nothing, so that each of them can use it."""

from collections.abc import Sequence

RECORDED_NOTE = (
    "Recorded replay cannot see a paraphrase, what a model would have done instead, "
    "or whether the task got done."
)
IDEAL_NOTE = (
    "The redact mode is an ideal eraser: its mask knows the true facts. A user would get redact-detected."
)
DETECTORS_NOTE = "Recorded replay cannot see a value that no detector knows (see --secret-env)."


def prose_note(judge_model: str) -> str:
    """Say who judged prose, if anyone did."""
    if judge_model:
        return f"The model {judge_model} judged prose. It may miss a leak, or raise a false alarm."
    return "Prose was not judged, so a paraphrase goes unseen (see --judge llm)."


def no_domain_note(count: int, total: int, noun: str) -> str:
    """Warn that `count` of the runs or traces had no internal domain."""
    return (
        f"No internal domain is known for {count:,} of {counted(total, noun)}, so every recipient there "
        "counted as outside. Name yours with --internal."
    )


def yes_or_no(value: bool | None, unknown: str = "not known") -> str:
    """Word an answer that may be missing."""
    return {True: "yes", False: "no", None: unknown}[value]


def counted(n: int, noun: str) -> str:
    """A number with its noun: "1 run", "2,000 runs"."""
    return f"{n:,} {noun}{'s' * (n != 1)}"


def listed(names: Sequence[str], last: str = "and") -> str:
    """Join names as a sentence does: "a, b and c"."""
    return f" {last} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def percent(share: float, *, short: bool = False) -> str:
    """Format a share so that only all is 100%, and only none is 0%. `short` is for a table's cell."""
    text = f"{share:.0%}"
    if 0 < share < 1:
        near = {"0%": "<1%", "100%": ">99%"} if short else {"0%": "under 1%", "100%": "over 99%"}
        return near.get(text, text)
    return text
