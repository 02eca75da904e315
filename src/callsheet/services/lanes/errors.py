"""How a lane breaks down."""

from pathlib import Path

from callsheet.model.errors import OutageError


class StackError(OutageError):
    """A service or a step broke, so the tests have nothing sound to judge. `log` may say why."""

    def __init__(self, culprit: str, message: str, *, rule: str, log: Path, hint: str | None = None) -> None:
        super().__init__(message, rule=rule, hint=hint)
        self.culprit = culprit
        self.log = log
