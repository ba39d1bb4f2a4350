"""What fails one trajectory and lets the run go on. What ends a run is a RunError or an InputError."""


class ModelFailure(Exception):  # noqa: N818
    """The model gave no usable answer. `cause` is a phrase, worded so that like failures can be counted."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class ContextOverflow(ModelFailure):
    """The prompt is too long. `share` is the fraction of it that would fit, if the server says."""

    def __init__(
        self, cause: str = "the prompt is too long for the model's context", share: float | None = None
    ) -> None:
        super().__init__(cause)
        self.share = share
