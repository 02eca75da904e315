"""Every rule about atoms: what it is called in a report, how much it weighs, and the layer it blames."""

from typing import Any

from callsheet.model.atom import Contract
from callsheet.model.findings import Finding, Layer, Severity

# A contract's checks in the order shown, each with the words for a pass. None can be waived.
CHECKS: dict[Contract, dict[str, str]] = {
    "auth-info": {
        "file-exists": "File exists",
        "valid-python": "Valid Python that compiles",
        "function-name": "Function is named as the file",
        "auth-info": "First parameter is auth_info: dict",
        "returns-dict": "Return annotation is dict",
        "docstring": "Has a docstring",
        "return-value": "Returns a value",
        "forbidden-code": "No forbidden imports or calls",
    },
    "nexus-call": {
        "file-exists": "File exists",
        "valid-python": "Valid Python that compiles",
        "function-name": "Async function is named as the file and its bundle",
        "no-credentials": "Handles no credentials of its own",
        "docstring": "Has a docstring",
        "nexus-call": "Sends its requests through nexus_call",
        "inert-module": "Top level only imports, defines and assigns",
        "policy": "ATOM_POLICY fits what it does",
        "forbidden-code": "No forbidden imports or calls",
    },
}
CONNECTION_CHECK = "connection"

# The deeper checks, which a comment can waive.
DEEPER: dict[str, Severity] = {
    "undefined-name": "error",
    "secret-in-url": "warning",
    "unescaped-path": "warning",
    "no-timeout": "warning",
    "credential-keys": "warning",
    "unused-parameter": "warning",
    "import-time-code": "warning",
}
SEVERITIES: dict[str, Severity] = {**DEEPER, "bad-waiver": "warning", "star-import": "warning"}
LAYERS: dict[str, Layer] = {
    CONNECTION_CHECK: "transport",
    "gateway": "transport",
    "atom-raised": "execution",
    "atom-failed": "execution",
    "atom-timeout": "execution",
}


def finding(rule: str, line: int | None, message: str, hint: str, **details: Any) -> Finding:
    severity, layer = SEVERITIES.get(rule, "error"), LAYERS.get(rule, "contract")
    return Finding(
        rule=rule, severity=severity, layer=layer, message=message, line=line, hint=hint, **details
    )
