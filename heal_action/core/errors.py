"""Expected errors. Each message gives the cause and the cure, and is shown without a traceback."""


class HealError(Exception):
    """Usage, configuration or a missing file."""

    exit_status = 2


class DeliveryError(HealError):
    """A branch or pull request that was asked for could not be delivered."""

    exit_status = 4


class UnreadableError(HealError):
    """One file cannot be analysed. It costs only that file."""


class ToolError(HealError):
    """An analyser, installer or other helper program gave no usable answer. It costs only its own work."""


class StopError(Exception):
    """The loop must end now; what was confirmed stays, and the rest is taken back."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Interrupted(KeyboardInterrupt):
    """Raised by heal's signal handler, so that a streamed command gets the same signal."""

    def __init__(self, number: int) -> None:
        self.number = number
