"""Turning a connection id into credentials, at the gateway when one is set and else in the local file."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from callsheet.atoms.credentials import BadConnectionError, Connection
from callsheet.atoms.dry_run import Inspection
from callsheet.atoms.rules import CONNECTION_CHECK, finding
from callsheet.atoms.vault import Vault
from callsheet.model.errors import OutageError
from callsheet.support.config import Config

if TYPE_CHECKING:
    from callsheet.atoms.nexus_gateway import NexusGateway

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def gateway_of(config: Config, nexus_url: str | None) -> "NexusGateway | None":
    if not (url := nexus_url or config.variable("NEXUS_GATEWAY_URL")):
        return None
    from callsheet.atoms.nexus_gateway import NexusGateway

    return NexusGateway(url, config)


class ConnectionCheck:
    """Resolves one id at most once, however many of a bundle's atoms are checked against it."""

    def __init__(
        self, config: Config, nexus_url: str | None, connection_id: str, auth_type: str | None
    ) -> None:
        self._gateway = gateway_of(config, nexus_url)
        self._vault = Vault(config)
        self._id = connection_id.strip().lower()
        self._auth_type = auth_type
        self._answer: Connection | BadConnectionError | OutageError | None = None

    def connection(self, bundle: str) -> Connection:
        if self._answer is None:
            try:
                self._answer = self._resolve(bundle)
            except (BadConnectionError, OutageError) as error:
                self._answer = error
        if isinstance(self._answer, Exception):
            raise self._answer
        return self._answer

    def checked(self, inspections: Iterable[Inspection]) -> Iterator[Inspection]:
        return (each if each.errors else self._check(each) for each in inspections)

    def _check(self, inspection: Inspection) -> Inspection:
        file, line = inspection.atom.file, inspection.line
        try:
            connection = self.connection(inspection.atom.bundle)
            if inspection.contract == "nexus-call":
                connection.check_can_be_added()
            connection.check_fits(self._auth_type, inspection.credential_keys)
        except BadConnectionError as error:
            found = finding(CONNECTION_CHECK, line, error.message, error.hint, file=file)
        except OutageError as error:
            found = finding(
                "gateway", line, error.message, error.hint or "check the gateway", file=file, undecided=True
            )
        else:
            return replace(inspection, passed=(*inspection.passed, CONNECTION_CHECK))
        return replace(inspection, findings=(found, *inspection.findings))

    def _resolve(self, bundle: str) -> Connection:
        register = f"callsheet nexus register {bundle}"
        if not _UUID.fullmatch(self._id):  # It is not quoted, in case a token was pasted by mistake.
            raise BadConnectionError(
                "the connection id is malformed: ids are UUIDs", f"get one with {register}"
            )
        if self._gateway:
            return self._gateway.connection(self._id)
        for owner, entry in self._vault.read().items():
            if entry.connection_id == self._id:
                if owner != bundle:
                    raise BadConnectionError(
                        f'the connection belongs to the bundle "{owner}"', f"get one with {register}"
                    )
                return entry.connection()
        message = "the local credentials hold no such connection, and no gateway is set"
        raise BadConnectionError(message, "see callsheet nexus list, or set --nexus-url or NEXUS_GATEWAY_URL")
