"""`callsheet nexus`."""

import json
import re
import shlex
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from callsheet.atoms.auth_types import SUPPLIED_KEYS, AuthType
from callsheet.atoms.commands import flags
from callsheet.atoms.connections import gateway_of
from callsheet.atoms.dry_run import inspect_atom
from callsheet.atoms.layout import DEFAULT_ROOT, atoms_in
from callsheet.atoms.placement import USUAL_PLACE, Placement
from callsheet.atoms.registration import Registration
from callsheet.atoms.seed import Declaration, read_declarations
from callsheet.atoms.vault import Entry, Vault
from callsheet.model.errors import UsageError
from callsheet.support.config import load_config
from callsheet.support.flags import SEVERAL, command_app
from callsheet.support.terminal import say, warn
from callsheet.support.text import did_you_mean

app = command_app(
    "nexus", "Keep the credentials that atoms use, at a Nexus Gateway or in an encrypted local file."
)

Name = Annotated[str, Parameter(help="The bundle.")]
Local = Annotated[bool, Parameter(help="Use the local file even though a gateway is set.")]
Secret = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@app.command
def register(
    bundle: Name,
    /,
    *,
    auth_type: Annotated[
        AuthType | None, Parameter(help="Else from seed_registry.py, else a prompt.")
    ] = None,
    api_key: Annotated[Secret, Parameter(help="Else NEXUS_API_KEY, else a prompt.")] = None,
    client_id: Annotated[
        Secret, Parameter(alias="--username", help="Else NEXUS_CLIENT_ID, else a prompt.")
    ] = None,
    client_secret: Annotated[
        Secret, Parameter(alias="--password", help="Else NEXUS_CLIENT_SECRET, else a prompt.")
    ] = None,
    access_token: Annotated[
        Secret, Parameter(help="For oauth2 in the local file. Else NEXUS_ACCESS_TOKEN.")
    ] = None,
    auth_url: Annotated[
        str | None, Parameter(help="For oauth2 at a gateway: the provider's consent page.")
    ] = None,
    token_url: Annotated[
        str | None, Parameter(help="For oauth2 at a gateway: the provider's token route.")
    ] = None,
    scopes: Annotated[list[str] | None, SEVERAL, Parameter(help="For oauth2 at a gateway.")] = None,
    header_name: Annotated[str | None, Parameter(help="For nexus_call: the header that takes it.")] = None,
    value_prefix: Annotated[str | None, Parameter(help="For nexus_call: as in 'Bearer '.")] = None,
    param_name: Annotated[str | None, Parameter(help="For nexus_call: a query parameter instead.")] = None,
    nexus_url: flags.NexusUrl = None,
    local: Local = False,
    root: flags.Root = DEFAULT_ROOT,
) -> int:
    """Register a bundle's credentials."""
    if not re.fullmatch(r"\w[\w.-]*", bundle):
        raise UsageError(
            f'"{bundle}" is not a bundle\'s name', hint="give the name of its folder, not a path"
        )
    config = load_config()
    given = {
        "api_key": api_key,
        "client_id": client_id,
        "client_secret": client_secret,
        "access_token": access_token,
    }
    registration = Registration(config, given)
    kind = registration.auth_type(auth_type or read_declarations(root).get(bundle, Declaration()).auth_type)
    placement = registration.placement(
        kind, Placement(header_name, value_prefix, param_name), lambda: _uses_nexus_call(root, bundle)
    )
    test = ("atom", "test", "--bundle", bundle, "--mode", "integration", "--connection-id")

    if gateway := None if local else gateway_of(config, nexus_url):
        from callsheet.atoms.nexus_gateway import provider_name

        if kind == "oauth2" and placement != USUAL_PLACE:
            message = "a gateway gives every oauth2 token as Authorization: Bearer"
            raise UsageError(message, hint="leave out where it goes, or add --local")
        name = provider_name(bundle)
        oauth = registration.oauth_settings(auth_url, token_url, scopes or []) if kind == "oauth2" else {}
        gateway.add_provider(registration.profile(name, kind, oauth, placement))
        say(f"Registered {name} ({kind}) with the gateway at {gateway.url}")
        _say_how_to_connect(gateway.url, name, kind, oauth.get("scopes") or scopes or [])
        say(f"  {flags.command_line(root, *test, 'ID', '--nexus-url', gateway.url)}")
        return 0

    auth_info, vault = registration.auth_info(kind), Vault(config)
    if kind == "oauth2" and "access_token" not in auth_info:
        warn("warning: with no --access-token, atoms get the client secret as their access_token")
        auth_info["access_token"] = auth_info["client_secret"]
    with vault.editing() as entries:
        # A rotated key keeps its id, so that scripts which hold the id go on working.
        old = entries.get(bundle)
        connection_id = old.connection_id if old else str(uuid.uuid4())
        if old and old.auth_type == kind and placement == USUAL_PLACE:
            placement = old.placement
        entries[bundle] = Entry(connection_id, kind, auth_info, datetime.now(UTC), placement)
    say(f"Registered {bundle} ({kind}) in {vault}\nConnection id: {connection_id}")
    if kind != "basic_auth" and _uses_nexus_call(root, bundle):
        say(f"nexus_call will send it as {placement.described(kind)}")
    say(f"Next: {flags.command_line(root, *test, connection_id)}")
    return 0


def _uses_nexus_call(root: Path, bundle: str) -> bool:
    atoms = atoms_in(root, bundle) if (root / bundle).is_dir() else []
    return any(inspect_atom(atom, {}).contract == "nexus-call" for atom in atoms)


def _say_how_to_connect(url: str, name: str, kind: AuthType, scopes: list[str]) -> None:
    def curl(route: str, **body: Any) -> str:
        return "  " + shlex.join(["curl", f"{url}/v1/{route}", "-d", json.dumps(body)])

    say("To get a connection id:")
    say(curl("request-connection", user_id="me", provider_name=name, scopes=scopes, return_url=url))
    if kind == "oauth2":
        say("Open the reply's authUrl in a browser, and give your consent.")
    else:
        say(
            "No secret was sent yet, and the reply's authUrl only lists the fields. Post them with its state:"
        )
        fields = {key: f"YOUR_{key.upper()}" for key in SUPPLIED_KEYS[kind]}
        say(curl("capture-credential", state="STATE", credentials=fields))
    say("Then use the reply's connection_id:")


@app.command(name="list")
def list_registered(*, nexus_url: flags.NexusUrl = None, local: Local = False) -> int:
    """Show what is registered, without its secrets."""
    config = load_config()
    rows: list[tuple[str, str, str]]
    if gateway := None if local else gateway_of(config, nexus_url):
        heading, rows = f"Providers at {gateway.url}", list(gateway.providers())
    else:
        vault = Vault(config)
        heading = f"Connections in {vault}"
        rows = [(name, entry.auth_type, entry.connection_id) for name, entry in sorted(vault.read().items())]
    say(f"{heading}:" if rows else f"{heading}: none. Add one with callsheet nexus register BUNDLE")
    width = max((len(name) for name, _, _ in rows), default=0)
    for name, auth_type, identifier in rows:
        say(f"  {name:<{width}}  {auth_type:<10}  {identifier}")
    return 0


@app.command
def remove(bundle: Name, /, *, nexus_url: flags.NexusUrl = None, local: Local = False) -> int:
    """Remove a bundle's credentials."""
    config = load_config()
    if gateway := None if local else gateway_of(config, nexus_url):
        from callsheet.atoms.nexus_gateway import provider_name

        providers, name = {each.name: each for each in gateway.providers()}, provider_name(bundle)
        if name not in providers:
            raise UsageError(
                f'"{name}" is not registered at {gateway.url}', hint=did_you_mean(name, providers)
            )
        gateway.remove_provider(providers[name])
        say(f"Removed {name} from the gateway at {gateway.url}")
        return 0
    vault = Vault(config)
    if bundle not in (stored := vault.read()):
        raise UsageError(f'"{bundle}" is not registered in {vault}', hint=did_you_mean(bundle, stored))
    with vault.editing() as entries:
        entries.pop(bundle, None)
    say(f"Removed {bundle} from {vault}")
    return 0
