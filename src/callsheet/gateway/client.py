"""One connection's requests. Each failure is a GatewayError with the code of what was being done."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Struct

from callsheet.gateway.codes import Code, DeclinedError, GatewayError
from callsheet.gateway.frames import Entry, Frame
from callsheet.gateway.link import ClosedError, Link, LinkError, open_link
from callsheet.gateway.log import MAX_FRAMES, Log
from callsheet.gateway.settings import TOKEN_VARIABLE, Endpoint
from callsheet.gateway.turn import TurnReader
from callsheet.support.text import excerpt

AUTH_CLOSE_CODE = 4401
_AFTER_REFUSAL_SECONDS = 1.0

Id = Annotated[str, msgspec.Meta(min_length=1)]
_Shape = TypeVar("_Shape")


class _Ack(Struct):
    cursor: int
    chat_id: Id


class ErrorFrameError(Exception):
    """The gateway sent `error`. `Client.waiting` gives it the code of the request."""

    def __init__(self, frame: Frame) -> None:
        said = ": ".join(str(frame.payload[key]) for key in ("code", "message") if frame.payload.get(key))
        super().__init__(f'the gateway sent the error "{excerpt(said)}"')


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def payload_of(frame: Frame, shape: type[_Shape], code: Code) -> _Shape:
    try:
        return msgspec.convert(frame.payload, shape)
    except msgspec.ValidationError as error:
        raise GatewayError(code, f"{frame.type} has the wrong shape: {error}") from error


class Client:
    def __init__(self, link: Link, endpoint: Endpoint) -> None:
        self.link = link
        self.log = link.log
        self.endpoint = endpoint
        self.reader = TurnReader()

    @asynccontextmanager
    async def waiting(self, code: Code, goal: str, seconds: float | None = None) -> AsyncIterator[None]:
        """One wait, for `goal`. An error, a close or a time-out within it gives `code`."""
        seconds = self.endpoint.timeout if seconds is None else seconds
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError as error:
            raise GatewayError(code, f"no {goal} within {seconds:g} s") from error
        except ErrorFrameError as error:
            raise DeclinedError(code, f"no {goal}: {error}") from error
        except LinkError as error:
            raise GatewayError(code, f"no {goal}: {error}") from error

    async def send(self, frame_type: str, payload: dict[str, Any], chat_id: str | None = None) -> Frame:
        frame = Frame(frame_type, payload, new_id(), chat_id)
        self.reader.feed(await self.link.send(frame))
        return frame

    async def receive(self, request: Frame | None = None) -> Frame:
        """The next frame. Raises ErrorFrameError if it is an `error` that answers `request`."""
        return (await self._receive(request))[0].frame

    async def _receive(self, request: Frame | None) -> tuple[Entry, bool]:
        entry = await self.link.receive()
        assert isinstance(entry, Entry)
        if request:
            self.check_for_error(entry.frame, request)
        return entry, self.reader.feed(entry)

    def check_for_error(self, frame: Frame, request: Frame) -> None:
        is_unaddressed = frame.id is None and frame.chat_id in (None, self.reader.chat_of(request))
        if frame.type == "error" and (frame.id == request.id or is_unaddressed):
            raise ErrorFrameError(frame)

    async def answer(
        self, request: Frame, answer_type: str, fits: Callable[[Frame], bool] = lambda _: True
    ) -> Frame:
        """The answer to `request`. One with no `id` may be a broadcast, so it also has to fit."""
        while True:
            frame = await self.receive(request)
            if frame.type == answer_type and (frame.id == request.id or (frame.id is None and fits(frame))):
                return frame

    async def hello(self, fcm_token: str | None = None) -> None:
        frame = await self._greet(self.endpoint.token, fcm_token)
        if frame is None:
            message = f"no hello.ack: the connection closed (code {AUTH_CLOSE_CODE})"
            raise GatewayError(Code.NO_ACK, message, hint=f"check --token or {TOKEN_VARIABLE}")
        if frame.type != "hello.ack":
            raise _not_an_ack(frame)
        payload_of(frame, _Ack, Code.HELLO_REFUSED)

    async def offer_wrong_token(self) -> None:
        """Returns only if the gateway refuses it as a wrong token: a crash or silence is no refusal."""
        frame = await self._greet(f"wrong-{uuid.uuid4().hex}", None)
        if frame is None:
            return
        if frame.type == "hello.ack":
            raise GatewayError(Code.WRONG_TOKEN_ACCEPTED, "the gateway accepted a wrong token")
        if not _is_auth_error(frame):
            raise _not_an_ack(frame)
        with suppress(
            TimeoutError, LinkError
        ):  # A handler that forgets to return carries on after the error.
            async with asyncio.timeout(min(_AFTER_REFUSAL_SECONDS, self.endpoint.timeout)):
                while (await self.receive()).type != "hello.ack":
                    pass
            message = "the gateway refused a wrong token, and then accepted it"
            raise GatewayError(Code.WRONG_TOKEN_ACCEPTED, message)

    async def _greet(self, token: str, fcm_token: str | None) -> Frame | None:
        """The first frame, or None for the close that refuses a token."""
        payload = {"token": token, "device": self.endpoint.device}
        async with self.waiting(Code.NO_ACK, "hello.ack"):
            try:
                await self.send("hello", payload | ({"fcm_token": fcm_token} if fcm_token else {}))
                return await self.receive()
            except ClosedError as error:
                if error.close_code != AUTH_CLOSE_CODE:
                    raise
                return None
            except LinkError as error:
                raise GatewayError(Code.HELLO_REFUSED, f"no hello.ack: {error}") from error

    async def turn(
        self, text: str, chat_id: str | None, media_ids: Sequence[str] = (), *, until_echo: bool = False
    ) -> None:
        """Send `text` and read up to the final message, all as one wait."""
        seconds = self.endpoint.timeout
        try:
            async with asyncio.timeout(seconds):
                await self.begin_turn(text, chat_id, media_ids)
                while not (self.reader.echo if until_echo else self.reader.final):
                    await self.next_of_turn()
        except TimeoutError as error:
            missing = "final message" if self.reader.echo else "echo of the sent message"
            raise GatewayError(Code.TURN_TIMED_OUT, f"no {missing} within {seconds:g} s") from error
        self.check_room()

    def check_room(self) -> None:
        if self.log.is_full:
            message = f"too much came to be judged: the limit is {MAX_FRAMES:,} frames or 20 MB"
            raise GatewayError(Code.TURN_CUT, message)

    async def begin_turn(self, text: str, chat_id: str | None, media_ids: Sequence[str] = ()) -> None:
        payload: dict[str, Any] = {"message_id": new_id(), "text": text}
        try:
            await self.send(
                "message.send", payload | ({"media_ids": [*media_ids]} if media_ids else {}), chat_id
            )
        except LinkError as error:
            raise GatewayError(Code.TURN_CUT, f"the message was not sent: {error}") from error

    async def next_of_turn(self) -> Frame:
        """The turn's next frame. The caller holds the time limit."""
        assert self.reader.sent is not None
        try:
            while True:
                entry, is_ours = await self._receive(self.reader.sent.frame)
                if is_ours:
                    return entry.frame
        except (ErrorFrameError, LinkError) as error:
            raise GatewayError(Code.TURN_CUT, f"no final message: {error}") from error


def _is_auth_error(frame: Frame) -> bool:
    return (frame.type, frame.text("code")) == ("error", "auth")


def _not_an_ack(frame: Frame) -> GatewayError:
    came = ErrorFrameError(frame) if frame.type == "error" else f'"{excerpt(frame.type, 60)}" came first'
    hint = f"check --token or {TOKEN_VARIABLE}" if _is_auth_error(frame) else None
    return GatewayError(Code.HELLO_REFUSED, f"no hello.ack: {came}", hint=hint)


@asynccontextmanager
async def connect(
    endpoint: Endpoint, log: Log | None = None, *, fcm_token: str | None = None
) -> AsyncIterator[Client]:
    """A client that the gateway has greeted."""
    async with open_link(endpoint, log or Log()) as link:
        client = Client(link, endpoint)
        await client.hello(fcm_token)
        yield client


async def check_wrong_token_is_refused(endpoint: Endpoint, log: Log) -> None:
    async with open_link(endpoint, log) as link:
        await Client(link, endpoint).offer_wrong_token()
