"""Flags that the atom and nexus commands share."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.atoms.layout import DEFAULT_ROOT
from callsheet.model.atom import Contract
from callsheet.model.errors import UsageError

Root = Annotated[Path, Parameter(help="The folder that holds the bundles.")]
Bundle = Annotated[str | None, Parameter(help="A bundle: one folder under the root.")]
Every = Annotated[bool, Parameter(name="--all", help="Every bundle under the root.")]
ContractFlag = Annotated[
    Contract | None, Parameter(help="Hold every atom to this one. Else each is told from its own code.")
]
ConnectionId = Annotated[str | None, Parameter(help="A UUID from `callsheet nexus register` or the gateway.")]
NexusUrl = Annotated[
    str | None, Parameter(help="The Nexus Gateway. Else NEXUS_GATEWAY_URL, else the local file.")
]
AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON.")]


def require_bundle_or_all(bundle: str | None, every: bool) -> None:
    if bool(bundle) == every:
        raise UsageError("give either --bundle BUNDLE or --all", hint="callsheet atom list shows the bundles")


def command_line(root: Path, *words: str) -> str:
    """A command to suggest, for the same root."""
    return shlex.join(["callsheet", *words, *([] if root == DEFAULT_ROOT else ["--root", str(root)])])
