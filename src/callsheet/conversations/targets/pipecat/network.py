"""Which addresses a WebRTC call may use. One to a loopback address never leaves this machine."""

import re
from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import psutil
from msgspec import Struct

from callsheet.model.errors import UsageError
from callsheet.support.text import excerpt

_ICE_URL = re.compile(r"(stun|turns?):(?P<host>[\w.-]+)(:\d{1,5})?(\?transport=(udp|tcp))?")
_CANDIDATE_ADDRESS = re.compile(r"a=candidate:(?:\S+\s+){4}(\S+)")


class IceServer(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A STUN or TURN server, which helps a WebRTC call to connect.

    Attributes:
        url: The server's address, as in `turn:HOST:3478`.
        username: The user name for a TURN server.
        credential: The password for a TURN server.
    """

    url: str
    username: str | None = None
    credential: str | None = None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def stays_on_loopback(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def check_ice_servers(servers: Sequence[IceServer], url: str) -> None:
    for server in servers:
        parts = _ICE_URL.fullmatch(server.url)
        if parts is None or (parts[1] == "stun" and "?" in server.url):
            hint = "write it as stun:HOST:PORT, turn:HOST:PORT or turns:HOST:PORT"
            raise UsageError(f'"{excerpt(server.url)}" is not a STUN or TURN server', hint=hint)
        if stays_on_loopback(url) and not is_loopback(parts["host"]):
            message = f"a call to a loopback address stays on this machine, so it cannot use {server.url}"
            raise UsageError(message, hint="drop `ice_servers`, or give the agent's address on the network")


def bind_to_loopback(gatherer: Any) -> None:
    """aiortc binds every interface but loopback, and has no setting for that."""
    connection = gatherer._connection
    gather = connection.get_component_candidates
    connection.get_component_candidates = lambda component, addresses: gather(component, ["127.0.0.1"])


def without_other_machines(sdp: str) -> str:
    """An agent on this machine offers its network addresses, which loopback reaches too."""
    own = {each.address for addresses in psutil.net_if_addrs().values() for each in addresses}

    def is_kept(line: str) -> bool:
        found = _CANDIDATE_ADDRESS.match(line)
        return found is None or found[1] in own or is_loopback(found[1])

    return "".join(filter(is_kept, sdp.splitlines(keepends=True)))
