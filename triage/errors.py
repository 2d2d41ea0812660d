"""Expected failures. Each message names the cause and the remedy, and carries its exit code."""


class TriageError(Exception):
    exit_code = 1


class BadInput(TriageError):
    """Bad usage, bad input, a bad setting or an unknown id."""

    exit_code = 2


class Refused(TriageError):
    """The state of the ticket or of the order does not allow it."""

    exit_code = 3


class ServiceError(TriageError):
    """Something outside failed, and may work later. The message never holds a secret."""


class ServiceDown(ServiceError):
    """The service as a whole can't be used now, so there is no point in trying the next item."""


class PermanentFailure(ServiceError):
    """The service refused this item for good."""


class Outdated(Refused):
    """Something changed since the plan was proposed. The reviewer may approve it anyway."""


class PartlyDone(ServiceError):
    """Some of a `Desk.sync` failed, and the rest was done. The message has a line for each."""
