"""What tokens cost. Prices are saved with each result, so a report needs no settings."""

from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

_Amount: TypeAlias = Annotated[float, Meta(ge=0, le=1e12)]


class Price(Struct, frozen=True, gc=False, omit_defaults=True):
    """For a million tokens, in any one currency."""

    input: _Amount
    output: _Amount

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1_000_000


class PriceSetting(Price, frozen=True, forbid_unknown_fields=True):
    """A price as written in callsheet.toml, where a key that we passed over would give a wrong cost.

    Attributes:
        input: The price of a million input tokens.
        output: The price of a million output tokens, in the same currency.
    """


class Prices(Struct, frozen=True, gc=False, omit_defaults=True):
    assistant: Price | None = None
    user: Price | None = None
    judge: Price | None = None


NO_PRICES = Prices()
