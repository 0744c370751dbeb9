"""What can go wrong with a job that a provider has accepted."""


class JobFailed(Exception):
    """The provider says that the job ended without a video, so another one is not a second payment for it."""


class NotFound(Exception):
    """The job or its file is no longer there."""
