"""Reads an A2A agent's card, for the address and the version to talk to it with."""

import aiohttp
from msgspec import Struct
from yarl import URL

from callsheet.conversations.targets.wire.a2a import Version
from callsheet.model.errors import OutageError
from callsheet.support import http
from callsheet.support.notices import notify
from callsheet.support.text import excerpt

_CARD_PATHS = (".well-known/agent-card.json", ".well-known/agent.json")
_VERSIONS: dict[Version, tuple[str, ...]] = {"1.0": ("1",), "0.3": ("0.3", "0.2")}
_OWN_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "::1", "::")


class Interface(Struct, rename="camel"):
    url: str
    protocol_binding: str = ""
    protocol_version: str = ""
    tenant: str | None = None


class _OldInterface(Struct):
    url: str
    transport: str


class _Capabilities(Struct):
    streaming: bool | None = None


class Card(Struct, rename="camel"):
    """1.0 lists `supported_interfaces`. The fields after it are those of 0.3."""

    capabilities: _Capabilities | None = None
    supported_interfaces: list[Interface] | None = None
    url: str | None = None
    preferred_transport: str | None = None
    protocol_version: str | None = None
    additional_interfaces: list[_OldInterface] | None = None

    @property
    def streams(self) -> bool:
        return bool(self.capabilities and self.capabilities.streaming)

    @property
    def interfaces(self) -> list[Interface]:
        if self.supported_interfaces:
            return self.supported_interfaces
        main = [_OldInterface(self.url, self.preferred_transport or "JSONRPC")] if self.url else []
        listed = [*main, *(self.additional_interfaces or ())]
        return [Interface(each.url, each.transport, self.protocol_version or "0.3") for each in listed]

    def choose(self, wanted: Version | None) -> tuple[Version, Interface]:
        """The JSON-RPC interface of the `wanted` version, or else of the newest."""
        for version in [wanted] if wanted else _VERSIONS:
            for each in self.interfaces:
                is_of_version = (each.protocol_version or "1.0").startswith(_VERSIONS[version])
                if is_of_version and each.protocol_binding.upper() == "JSONRPC":
                    return version, each
        offered = ", ".join(f"{each.protocol_binding} {each.protocol_version}" for each in self.interfaces)
        raise OutageError(
            f"the agent's card offers {excerpt(offered) or 'no interface'}",
            hint=f"Callsheet needs JSONRPC, in version {wanted or '1.0 or 0.3'}",
        )


async def fetch_card(session: aiohttp.ClientSession, address: URL) -> Card:
    """`address` is the agent's base, or the card's own."""
    is_card = address.path.endswith(".json")
    places = [address] if is_card else [(address / path).with_query(address.query) for path in _CARD_PATHS]
    for place in places:
        async with http.request(session, "GET", str(place)) as response:
            if response.status == 200:
                card: Card = http.decode_json(await http.read_body(response), Card)
                return card
            if response.status not in (404, 405):
                raise await http.status_error(response, credentials="the target's headers")
    hint = "give the address that /.well-known/agent-card.json is under, or that of the card itself"
    raise OutageError(f"there is no agent card at {places[0].path}", hint=hint)


def endpoint_of(interface: Interface, address: URL) -> str:
    """Where to post. It is always at the user's `address`, so a card cannot send their keys elsewhere."""
    try:
        named = address.join(URL(interface.url))
        is_elsewhere = (named.scheme, named.host, named.port) != (address.scheme, address.host, address.port)
    except ValueError:
        raise OutageError(f"the agent's card has an invalid address: {excerpt(interface.url)}") from None
    if named.host not in (address.host, *_OWN_HOSTS):
        raise OutageError(
            f"the agent's card points to another host: {excerpt(interface.url)}",
            hint="to send your cases and headers there, give the target that address as `endpoint`",
        )
    path = named.raw_path
    # An agent in a container, or behind a gateway, knows only the address that it listens at.
    if is_elsewhere:
        base = address.raw_path.partition("/.well-known/")[0].rstrip("/")
        if not (base.endswith(".json") or f"{path}/".startswith(f"{base}/")):
            path = base + path
    endpoint = str(address.with_path(path, encoded=True).with_query({**named.query, **address.query}))
    if is_elsewhere:
        notify(
            f"note: the agent's card names {excerpt(interface.url)}, and {endpoint} is used in its place. "
            "To choose another address, give the target an `endpoint`"
        )
    return endpoint
