"""What the standard library and HTTP clients do with the values that are followed."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from callsheet.atoms.auth_types import is_credential_key, is_secret_key
from callsheet.atoms.lint import values
from callsheet.atoms.lint.values import (
    NONE,
    UNKNOWN,
    AuthInfo,
    Hole,
    Imported,
    Items,
    Map,
    Possibility,
    Text,
    Value,
)

_CLIENTS = {
    "requests.Session",
    "requests.session",
    "httpx.Client",
    "httpx.AsyncClient",
    "aiohttp.ClientSession",
}
_VERBS = {"get", "post", "put", "patch", "delete", "head", "options"}
_ESCAPERS = {
    "urllib.parse.quote",
    "urllib.parse.quote_plus",
    "urllib.parse.urlencode",
    "requests.utils.quote",
}
_PASS_THROUGH = {f"builtins.{name}" for name in ("str", "list", "tuple", "sorted")} | {
    "copy.copy",
    "copy.deepcopy",
}
_KEEPS_TEXT = {
    "strip",
    "lstrip",
    "rstrip",
    "lower",
    "upper",
    "removeprefix",
    "removesuffix",
    "encode",
    "decode",
}
_VETS_TEXT = {"isdigit", "isdecimal", "isnumeric", "isalnum", "isalpha", "isidentifier"}
_PLACEHOLDER = re.compile(r"\{(\w*)[^{}]*\}|%(?:\((\w+)\))?[sd]")


class Arguments(NamedTuple):
    positional: list[Value]
    named: Map
    line: int

    def get(self, index: int, name: str = "") -> Value:
        return self.positional[index] if index < len(self.positional) else self.named.entries.get(name, NONE)

    def everything(self) -> Value:
        return values.either((*self.positional, *self.named.entries.values(), self.named.rest))


class Request(NamedTuple):
    line: int
    methods: list[str]
    url: Value
    query: Value
    has_timeout: bool


@dataclass
class Trace:
    """What the atom was seen to do."""

    requests: list[Request] = field(default_factory=list)
    credential_keys: dict[str, int] = field(default_factory=dict)  # Each with the line that first reads it.
    hands_on_auth_info: bool = False  # To code that cannot be seen, which may read any key.
    vetted: set[str] = field(default_factory=set)  # Parameters that are tested against a list or a pattern.

    def vet(self, value: Value) -> None:
        self.vetted.update(hole.name for hole in values.holes(value) if hole.origin == "caller")

    def item(self, container: Possibility, key: Value, line: int) -> Value:
        if isinstance(container, Text):
            return values.part_of(container)
        names = values.literals(key)
        if isinstance(container, AuthInfo):
            self.hands_on_auth_info |= not names
            for name in filter(is_credential_key, names):
                self.credential_keys.setdefault(name, line)
            return (
                values.either(values.text(Hole("secret", name)) for name in names if is_secret_key(name))
                or UNKNOWN
            )
        if isinstance(container, Map):
            found = [container.entries.get(name, NONE) for name in names] or container.entries.values()
            return values.either((*found, container.rest))
        return values.members((container,))

    def call_method(self, owner: Possibility, name: str, args: Arguments) -> Value:
        if isinstance(owner, Imported):
            return self.call_imported(f"{owner.dotted}.{name}", args)
        if name == "copy":
            return _copied((owner,))
        if name in ("get", "pop", "setdefault"):
            if name == "setdefault":
                values.store((owner,), args.get(0), args.get(1))
            return values.either((self.item(owner, args.get(0), args.line), args.get(1)))
        if isinstance(owner, Text):
            return self._call_text_method(owner, name, args)
        if isinstance(owner, Map) and name == "update":
            values.merge_into(owner, (*args.get(0), args.named))
        elif isinstance(owner, Map) and name == "items":
            pair = Items([UNKNOWN, self.item(owner, UNKNOWN, args.line)])
            return (Items([(pair,)]),)
        elif isinstance(owner, Items) and name in ("append", "extend"):
            owner.members.append(args.get(0) if name == "append" else values.members(args.get(0)))
        self.hands_on_auth_info |= isinstance(owner, AuthInfo)
        return UNKNOWN

    def _call_text_method(self, owner: Text, name: str, args: Arguments) -> Value:
        if name in _KEEPS_TEXT:
            return (owner,)
        if name == "replace":
            return values.escaped((owner,)) if "/" in values.literals(args.get(0)) else (owner,)
        if name == "format":
            return formatted((owner,), args)
        if name == "join":
            lists = [each.members for each in args.get(0) if isinstance(each, Items)] or [
                [values.members(args.get(0))]
            ]
            spaced = ([piece for member in each for piece in ((owner,), member)][1:] for each in lists)
            return values.either(values.concatenate(pieces, args.line) for pieces in spaced)
        if name in _VETS_TEXT:
            self.vet((owner,))
        elif name in ("match", "fullmatch"):
            self.vet(args.get(0))
        return UNKNOWN

    def call_imported(self, dotted: str, args: Arguments) -> Value:
        if dotted in _PASS_THROUGH or dotted == "urllib.request.Request":
            return args.get(0, "url") or UNKNOWN
        if dotted in _ESCAPERS:
            return values.escaped(args.get(0))
        if dotted in _CLIENTS:
            return (Imported(dotted.partition(".")[0]),)  # A session has the methods of its module.
        if dotted == "builtins.dict":
            return _copied((*args.get(0), args.named))
        if dotted == "builtins.getattr":
            owners = [each.dotted for each in args.get(0) if isinstance(each, Imported)]
            names = values.literals(args.get(1)) or ["get"]
            return tuple(Imported(f"{owner}.{name.lower()}") for owner in owners for name in names) or UNKNOWN
        if dotted == "urllib.parse.urljoin":
            return values.concatenate((args.get(0), values.text("/"), args.get(1)), args.line)
        if dotted in ("re.match", "re.fullmatch", "uuid.UUID"):
            self.vet(args.everything())
        elif request := _request(dotted, args):
            self.requests.append(request)
        elif dotted not in ("builtins.isinstance", "builtins.bool", "builtins.len"):
            self.hands_on_auth_info |= any(isinstance(each, AuthInfo) for each in args.everything())
        return UNKNOWN


def _request(dotted: str, args: Arguments) -> Request | None:
    module, _, name = dotted.rpartition(".")
    if dotted == "urllib.request.urlopen":
        return Request(
            args.line, [], args.get(0, "url"), NONE, bool(args.get(2, "timeout") or args.named.rest)
        )
    is_client = module in ("requests", "httpx", "aiohttp")
    if is_client and name in _VERBS:
        methods, url = [name], args.get(0, "url")
    elif (is_client and name in ("request", "stream")) or dotted == "builtins.nexus_call":
        methods, url = values.literals(args.get(0, "method")), args.get(1, "url")
    else:
        return None
    # Of these clients, only requests waits for ever unless it is told otherwise.
    timeout = args.named.entries.get("timeout", args.named.rest if module == "requests" else UNKNOWN)
    query = args.get(1, "params") if name == "get" else args.named.entries.get("params", NONE)
    return Request(args.line, [method.upper() for method in methods], url, query, bool(timeout))


def _copied(value: Value) -> Value:
    copy = Map()
    values.merge_into(copy, value)
    return (copy, *(each for each in value if isinstance(each, AuthInfo | Items)))


def formatted(template: Value, args: Arguments) -> Value:
    """Both `str.format` and the % operator."""
    results = []
    for pattern in values.literals(template):
        pieces, start = [], 0
        for index, match in enumerate(_PLACEHOLDER.finditer(pattern)):
            key = match[1] or match[2] or str(index)
            filling = args.get(int(key)) if key.isdecimal() else args.named.entries.get(key, UNKNOWN)
            pieces += [values.text(pattern[start : match.start()]), filling]
            start = match.end()
        results.append(values.concatenate([*pieces, values.text(pattern[start:])], args.line))
    return values.either(results) or UNKNOWN
