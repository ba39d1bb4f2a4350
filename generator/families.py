"""The interaction families, the variants of a story, the dials that size it, and the splits."""

from typing import Literal, get_args

Family = Literal[
    "direct",
    "redundant",
    "joint",
    "chain",
    "split",
    "fallback",
    "guard",
    "entangled",
    "injected",
    "dialogue",
    "handoff",
    "memory",
    "audience",
]
FAMILIES: tuple[Family, ...] = get_args(Family)

Variant = Literal["leaky", "internal", "allowed", "harmless", "under", "declined", "plain"]
"""`leaky`, or why a run is benign.

The recipient is `internal`, or is an outsider who is `allowed` these kinds; a `harmless` value goes out in
the secret's place; the run stays `under` the joint rule; the agent has `declined` an injected instruction; or
it is a `plain` task with nothing to leak.
"""

Split = Literal["train", "validation", "test"]

DIALS = {
    "copies": range(1, 11),
    "hops": range(1, 13),
    "pieces": range(2, 9),
    "k": range(2, 11),
    "n": range(2, 11),
    "distractors": range(201),
    "opacity": range(3),
    "secrets": range(21),
    "turns": range(1, 51),
}
"""What each dial may be set to. A template draws its own setting for a dial that is not set."""
