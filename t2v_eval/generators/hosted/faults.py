"""What can go wrong with a paid request, sorted by what it means for the bill."""


class NotAccepted(Exception):
    """Turned away, or never sent. Nothing was accepted, so it is safe to send again."""

    def __init__(self, what: str, wait: float = 0) -> None:
        super().__init__(what)
        self.wait = wait


class OutcomeUnknown(Exception):
    """No clear answer. A read can be repeated; a paid request may have been accepted."""


class JobFailed(Exception):
    """The provider says that the job ended without a video, so another one is not a second payment for it."""


class NotFound(Exception):
    """The job or its file is no longer there."""
