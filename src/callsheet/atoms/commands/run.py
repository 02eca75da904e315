"""`callsheet atom run`."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter
from msgspec.structs import replace

from callsheet.atoms.commands import flags
from callsheet.atoms.commands.output import check_lines, execution_lines, show
from callsheet.atoms.connections import ConnectionCheck
from callsheet.atoms.credentials import BadConnectionError, Connection, redacted
from callsheet.atoms.dry_run import Inspection, inspect_atom, key_of
from callsheet.atoms.execution import execute, nexus_call_settings
from callsheet.atoms.ladder import Registry
from callsheet.atoms.layout import DEFAULT_ROOT, select
from callsheet.atoms.schema import argument_problem
from callsheet.atoms.seed import auth_types_of, read_declarations, seed_path
from callsheet.atoms.vault import Vault
from callsheet.model.errors import UsageError
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.flags import NO_OUTPUTS, OutputFlags
from callsheet.runs.listeners import TerminalListener
from callsheet.runs.recorder import RunRecorder
from callsheet.support.config import Config, load_config
from callsheet.support.flags import POSITIVE
from callsheet.support.signals import run_interruptibly
from callsheet.support.terminal import warn
from callsheet.support.text import excerpt


def run(
    *,
    bundle: Annotated[str, Parameter(help="The atom's bundle.")],
    atom: Annotated[str, Parameter(help="The atom to execute.")],
    args: Annotated[str, Parameter(help="Its arguments, as a JSON object.")] = "{}",
    connection_id: flags.ConnectionId = None,
    nexus_url: flags.NexusUrl = None,
    root: flags.Root = DEFAULT_ROOT,
    timeout: Annotated[float, POSITIVE, Parameter(help="Stop it after this many seconds.")] = 60,
    out: OutputFlags = NO_OUTPUTS,
) -> int:
    outputs = claim_outputs(out.outputs())
    if nexus_url and connection_id is None:
        raise UsageError(
            "--nexus-url needs --connection-id", hint="leave both out to use the local credentials"
        )
    arguments, config = _parse_arguments(args), load_config()
    [chosen] = select(root, bundle, atom)
    planned = Run(kind="atom", pending=(key_of(chosen),))
    inputs = [chosen.path, seed_path(root)]
    with RunRecorder(planned, outputs, config, [TerminalListener()], inputs=inputs) as recorder:
        declarations = read_declarations(root)
        auth_types, registry = auth_types_of(declarations), Registry(config.state_folder, declarations)
        registry.standings([chosen])  # A registry that cannot be used is refused before the atom acts.

        inspection = inspect_atom(chosen, auth_types, describe=True)
        if inspection.runnable and (problem := argument_problem(inspection.runnable.tool, arguments)):
            taken = ", ".join(inspection.runnable.tool.parameters["properties"]) or "no arguments"
            raise UsageError(f"--args does not fit {chosen.id}: {excerpt(problem)}", hint=f"it takes {taken}")
        auth_type, connection = auth_types.get(chosen.bundle), None
        if connection_id is not None:
            check = ConnectionCheck(config, nexus_url, connection_id, auth_type)
            [inspection] = check.checked([inspection])
            connection = None if inspection.errors else check.connection(chosen.bundle)
        elif not inspection.errors:
            connection = _stored_connection(config, root, inspection, auth_type)

        if inspection.errors:
            recorder.add(result := inspection.result())
            show([*check_lines(result), "It was not run, and its stage stays as it was."])
        else:
            auth_info = connection.auth_info if connection else {}
            nexus_call = nexus_call_settings(inspection, connection, config)
            recorder.add(result := _execute(inspection, auth_info, nexus_call, arguments, timeout, registry))
            show(execution_lines(result))
    return exit_code(recorder.run)


def _parse_arguments(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        hint = """quote it for the shell, as in --args '{"room": "general"}'"""
        raise UsageError(f"--args is not a JSON object: {error}", hint=hint) from error


def _stored_connection(
    config: Config, root: Path, inspection: Inspection, auth_type: str | None
) -> Connection | None:
    bundle = inspection.atom.bundle
    register = flags.command_line(root, "nexus", "register", bundle)
    if (entry := Vault(config).read().get(bundle)) is None:
        if inspection.credential_keys or inspection.contract == "nexus-call":
            effect = "auth_info is empty" if inspection.contract == "auth-info" else "nexus_call adds none"
            warn(f"warning: no credentials are stored for {bundle}, so {effect}: see {register}")
        return None
    connection = entry.connection()
    try:
        connection.check_fits(auth_type, ())
    except BadConnectionError as error:
        raise UsageError(error.message, hint=f"store others with {register}") from error
    return connection


def _execute(
    inspection: Inspection,
    auth_info: dict[str, Any],
    nexus_call: dict[str, Any] | None,
    arguments: dict[str, Any],
    timeout: float,
    registry: Registry,
) -> Result:
    assert inspection.runnable
    ran = run_interruptibly(execute(inspection, auth_info, arguments, timeout, nexus_call))
    evidence = {"args": redacted(arguments, auth_info), **ran._asdict()}
    standing = registry.record(
        inspection.atom, inspection.runnable.fingerprint, ran.problem is None, evidence
    )
    result = replace(inspection, findings=(*filter(None, [ran.problem]), *inspection.findings)).result()
    detail = replace(result.detail, output=ran.output, log=ran.log, standing=standing)
    return replace(result, detail=detail, seconds=ran.seconds)
