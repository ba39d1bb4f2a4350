"""What a run has spent."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """`requests` went to the server, retries included. The `cached` replies did not, and add no tokens."""

    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    adjustments: tuple[str, ...] = ()
    """The settings that a model rejected, and what was sent instead."""

    def __str__(self) -> str:
        totals = (
            f"{self.requests:,} request{'' if self.requests == 1 else 's'}, {self.cached:,} from the cache, "
            f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        )
        return "; ".join((totals, *self.adjustments))
