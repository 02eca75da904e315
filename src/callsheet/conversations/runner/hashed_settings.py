"""A target's settings in the form that `--resume` hashes, which a new field with a default leaves alone."""

from typing import Any

from msgspec import Struct, defstruct
from msgspec.structs import fields

from callsheet.plugins.target import Settings

# The first release hashed these fields, in this order, even at their defaults. Its journals hold such hashes,
# so nothing is ever added here or moved.
_OF_EVERY_KIND = ("kind", "url", "tts", "stt")
_OF_KIND = {
    "openai": ("model", "stream", "headers", "options", "calls"),
    "jarvis": ("headers", "options"),
    "home-assistant": ("act", "agent", "token", "settle"),
    "gateway": ("token", "codec", "device", "calls"),
    "http": ("method", "headers", "body", "reply", "session", "calls", "acts"),
    "sample": ("model", "stream"),
}
_WITHIN = {("http", "calls"): ("path", "name", "args", "result", "error", "where", "optional")}


def hashed_settings(settings: Settings) -> Struct:
    """Headers are left out, since they may be mended before a run is resumed."""
    values = _values(settings, (*_OF_EVERY_KIND, *_OF_KIND.get(settings.kind, ())))
    if "headers" in _OF_KIND.get(settings.kind, ()):
        values["headers"] = {}
    else:
        values.pop("headers", None)
    return _in_order(
        {name: _plain(each, _WITHIN.get((settings.kind, name), ())) for name, each in values.items()}
    )


def _values(struct: Struct, always: tuple[str, ...]) -> dict[str, Any]:
    """The fields of `always`, and then the others that are not at their default."""
    values = {name: getattr(struct, name) for name in always}
    for field in sorted(fields(struct), key=lambda field: field.name):
        default = field.default_factory() if callable(field.default_factory) else field.default
        if (value := getattr(struct, field.name)) != default:
            values[field.name] = value
    return values


def _plain(value: Any, always: tuple[str, ...] = ()) -> Any:
    if isinstance(value, Struct):
        return _in_order({name: _plain(each) for name, each in _values(value, always).items()})
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value


def _in_order(values: dict[str, Any]) -> Struct:
    """`digest` sorts the keys of a dict, but not the fields of a struct."""
    return defstruct("Hashed", list(values))(**values)
