"""Credentials kept in a local file, encrypted under NEXUS_SECRET."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from callsheet.atoms.auth_types import AuthType
from callsheet.atoms.credentials import Connection, register_secrets
from callsheet.atoms.locks import state_lock
from callsheet.atoms.placement import USUAL_PLACE, Placement
from callsheet.atoms.prompts import ask_secret
from callsheet.model.errors import Location, UsageError
from callsheet.support.config import Config
from callsheet.support.extras import require_extra
from callsheet.support.files import MAX_TEXT_BYTES, read_bytes, replacing
from callsheet.support.versions import newer_format

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

VAULT_FORMAT = 1  # scrypt with the cost below, then AES-256-GCM.
_SCRYPT = {"n": 2**15, "r": 8, "p": 3, "maxmem": 2**26, "dklen": 32}


class Entry(Struct, frozen=True):
    connection_id: str
    auth_type: AuthType
    auth_info: dict[str, str]
    registered_at: datetime
    placement: Placement = USUAL_PLACE

    def connection(self) -> Connection:
        register_secrets(self.auth_info)
        return Connection(self.auth_type, self.auth_info, self.placement)


class _Version(Struct):
    format_version: int


class _Envelope(_Version):
    salt: bytes
    nonce: bytes
    ciphertext: bytes


class Vault:
    def __init__(self, config: Config) -> None:
        self.path = config.state_folder / "nexus.enc"
        self._config = config
        self._where = Location(os.path.relpath(self.path))
        self._salt = os.urandom(16)  # Until a file says otherwise.
        self._keys: dict[bytes, bytes] = {}

    def __str__(self) -> str:
        return str(self._where)

    def read(self) -> dict[str, Entry]:
        """By bundle. With no file there is nothing to unlock, so no secret is asked for."""
        if not self.path.exists():
            return {}
        require_extra("nexus", "cryptography")
        from cryptography.exceptions import InvalidTag

        envelope = self._envelope()
        self._salt = envelope.salt
        try:
            plain = self._cipher().decrypt(envelope.nonce, envelope.ciphertext, None)
        except (InvalidTag, ValueError) as error:
            message = "cannot decrypt it: NEXUS_SECRET is not the one it was written with, or it is damaged"
            raise UsageError(
                message, where=self._where, hint="set that secret, or delete the file and register again"
            ) from error
        return msgspec.json.decode(plain, type=dict[str, Entry])

    @contextmanager
    def editing(self) -> Iterator[dict[str, Entry]]:
        require_extra("nexus", "cryptography")
        _ = self._secret  # Any prompt comes before the lock.
        with state_lock(self._config, "nexus"):
            entries = self.read()
            yield entries
            nonce = os.urandom(12)
            ciphertext = self._cipher().encrypt(nonce, msgspec.json.encode(entries), None)
            with replacing(self.path, mode=0o600) as file:
                file.write(
                    msgspec.json.encode(_Envelope(VAULT_FORMAT, self._salt, nonce, ciphertext)) + b"\n"
                )

    def _envelope(self) -> _Envelope:
        content = read_bytes(self.path, limit=MAX_TEXT_BYTES)
        try:
            found = msgspec.json.decode(content, type=_Version).format_version
            if found > VAULT_FORMAT:
                raise newer_format(found, VAULT_FORMAT, self._where)
            return msgspec.json.decode(content, type=_Envelope)
        except (msgspec.DecodeError, UnicodeError) as error:
            hint = "restore it, or delete it and register again"
            raise UsageError(
                "this is not a credential file of callsheet's", where=self._where, hint=hint
            ) from error

    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        if self._salt not in self._keys:
            self._keys[self._salt] = hashlib.scrypt(os.fsencode(self._secret), salt=self._salt, **_SCRYPT)
        return AESGCM(self._keys[self._salt])

    @cached_property
    def _secret(self) -> str:
        secret = self._config.secret("NEXUS_SECRET") or ask_secret("NEXUS_SECRET")
        if not secret:
            hint = "export it or put it in .env; on a terminal it is asked for"
            raise UsageError(
                "NEXUS_SECRET is not set, and the local credentials are encrypted under it", hint=hint
            )
        is_new = not self.path.exists() and not self._config.variable("NEXUS_SECRET")
        if is_new and ask_secret("NEXUS_SECRET again") != secret:
            raise UsageError("the two secrets differ", hint="nothing was stored: try again")
        return secret
