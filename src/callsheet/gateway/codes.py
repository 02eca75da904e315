"""The ways in which a gateway can fail, numbered as `callsheet probe` exits."""

from enum import IntEnum

from callsheet.model.findings import Layer


class Code(IntEnum):
    NO_CONNECTION = 2
    NO_ACK = 3
    HELLO_REFUSED = 4
    WRONG_TOKEN_ACCEPTED = 5
    TURN_TIMED_OUT = 6
    TURN_CUT = 7
    TRANSFER_FAILED = 8  # An upload, a sync or a push registration.
    PULL_FAILED = 9
    NOT_STREAMED = 10
    NO_REASONING = 11
    NO_TOOL_PAIR = 12
    NO_COMMENTARY = 13
    SEARCH_FAILED = 14
    CHANNEL_FAILED = 15
    DELETE_FAILED = 16
    WATCH_FAILED = 17
    BAD_RECEIPT = 18
    BAD_STATUS = 19

    @property
    def rule(self) -> str:
        return self.name.lower().replace("_", "-")

    @property
    def layer(self) -> Layer:
        return "transport" if self in _TRANSPORT else "contract"


_TRANSPORT = (Code.NO_CONNECTION, Code.NO_ACK, Code.HELLO_REFUSED, Code.TURN_TIMED_OUT, Code.TURN_CUT)


class GatewayError(Exception):
    """A request that did not get its answer."""

    def __init__(self, code: Code, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint


class DeclinedError(GatewayError):
    """The gateway answered without doing what was asked, so the connection is still good."""
