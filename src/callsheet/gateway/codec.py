"""The user's translation between our frames and those of a gateway that spells them differently."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from callsheet.support.config import Config
from callsheet.support.user_code import call_user, describe, import_user_module


class CodecError(Exception):
    """The user's function raised, or returned what cannot be sent."""


@dataclass(frozen=True)
class Codec:
    encoder: Callable[..., Any]
    decoder: Callable[..., Any]

    async def encode(self, frame: dict[str, Any]) -> Any:
        return await _translate("encode", self.encoder, frame)

    async def decode(self, data: Any) -> list[Any]:
        """One of their frames may stand for none of ours, or for several."""
        decoded = await _translate("decode", self.decoder, data)
        return decoded if isinstance(decoded, list) else [] if decoded is None else [decoded]


async def _translate(name: str, function: Callable[..., Any], value: Any) -> Any:
    try:
        # Copies both ways: the function may change its argument, and only JSON may come back.
        return _copy(await call_user(function, _copy(value)))
    except Exception as error:
        raise CodecError(f"the codec's {name} failed: {describe(error)}") from error


def _copy(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))


def load_codec(spelled: str | None, config: Config, *keys: str) -> Codec | None:
    """`keys` say where in callsheet.toml it was written."""
    if spelled is None:
        return None
    kind, _, name = spelled.strip().partition(":")
    if kind != "python" or not name:
        raise config.error(f'"{spelled}" is not a codec', *keys, hint='write codec = "python:MODULE"')
    module = import_user_module(name, config.folder, where=config.error("", *keys).where)
    for function in ("encode", "decode"):
        if not callable(getattr(module, function, None)):
            hint = "a codec defines encode(frame) and decode(frame)"
            raise config.error(f'"{name}" has no function {function}', *keys, hint=hint)
    return Codec(module.encode, module.decode)
