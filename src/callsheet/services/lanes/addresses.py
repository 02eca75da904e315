"""A port for each service, held until the service starts, and the probes that tell when it answers."""

import errno
import http.client
import socket
from contextlib import ExitStack, closing
from dataclasses import dataclass

from callsheet.services.lanes.plan import Plan

LOOPBACK = "127.0.0.1"
_EVERYWHERE = {"0.0.0.0": LOOPBACK, "::": "::1"}


@dataclass(frozen=True)
class Address:
    bind: str
    port: int
    reservation: socket.socket  # Close it just before the service starts.

    @property
    def host(self) -> str:
        return _EVERYWHERE.get(self.bind, self.bind)

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"

    @property
    def parts(self) -> dict[str, str]:
        return {"url": self.url, "host": self.host, "port": str(self.port)}


def reserve_addresses(plan: Plan, cleanup: ExitStack) -> dict[str, Address]:
    """All of them at once, so that a service can be told of one that starts later."""
    addresses: dict[str, Address] = {}
    # Fixed ports first, or a free one could be handed out that is also somebody's fixed one.
    for name in sorted(plan.members, key=lambda name: plan.stack.services[name].port is None):
        service = plan.stack.services[name]
        bind = LOOPBACK if plan.members[name] == "fake" else service.bind
        for other, taken in addresses.items():
            if (taken.bind, taken.port) == (bind, service.port):
                message = f"{other} and {name} both have port {service.port}"
                raise plan.stack.config.error(message, "services", name, "port")
        try:
            # It never listens, so a service that calls too early is refused rather than kept waiting.
            reservation = cleanup.enter_context(
                socket.socket(socket.AF_INET6 if ":" in bind else socket.AF_INET)
            )
            if service.port:  # The last run's connections may linger on it.
                reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            reservation.bind((bind, service.port or 0))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                message = f"{name} cannot start: port {service.port} is in use"
                hint = "stop what is listening there, or leave `port` out to get a free one"
                raise plan.stack.config.error(message, "services", name, "port", hint=hint) from error
            message = f"{name} cannot listen on {bind}:{service.port or 0}: {error.strerror}"
            raise plan.stack.config.error(message, "services", name, "bind") from error
        addresses[name] = Address(bind, reservation.getsockname()[1], reservation)
    return addresses


def probe(address: Address, health: str, timeout: float) -> str | None:
    """What is wrong, or None if the port accepts (`tcp`) or the path answers 2xx."""
    try:
        with closing(http.client.HTTPConnection(address.host, address.port, timeout=timeout)) as connection:
            connection.connect()
            if health == "tcp":
                return None
            connection.request("GET", health)
            status = connection.getresponse().status
    except OSError as error:
        return f"{address.host}:{address.port}: {(error.strerror or str(error)).lower()}"
    except http.client.HTTPException:
        return f"the answer to GET {health} is not HTTP"
    return None if 200 <= status < 300 else f"GET {health} answers {status}"
