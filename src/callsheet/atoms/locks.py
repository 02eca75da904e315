"""Keeping two commands from editing one file at once."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from callsheet.model.errors import Location, UsageError
from callsheet.support.config import Config


@contextmanager
def state_lock(config: Config, name: str) -> Iterator[None]:
    from filelock import FileLock

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(config.state_folder / f"{name}.lock"))
        except OSError as error:
            raise UsageError(
                f"cannot write here: {error.strerror}", where=Location(str(config.state_folder))
            ) from error
        yield
