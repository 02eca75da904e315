"""The case that Callsheet sends of its own accord, to warm a target up or to see that it is there."""

from msgspec.structs import replace

from callsheet.model.case import Case, Expectation, Turn

# Words of our own, so that a target that acts is not asked for anything twice.
_HELLO = Turn(Expectation(), utterance="hello")


def greeting_like(case: Case) -> Case:
    """One request with the tools and prompt of `case`, which runs no hook and no tool."""
    return replace(case, suite="", turns=(_HELLO,), until="first_response", given={}, user=None, solution=())
