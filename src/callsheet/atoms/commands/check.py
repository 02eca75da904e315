"""`callsheet atom test`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from callsheet.atoms.commands import flags
from callsheet.atoms.commands.output import check_lines, show, summary_lines
from callsheet.atoms.dry_run import inspect_atoms, key_of
from callsheet.atoms.layout import DEFAULT_ROOT, Atom, select
from callsheet.atoms.seed import auth_types_of, read_declarations, seed_path
from callsheet.model.errors import UsageError
from callsheet.model.results import Policy, Result, Run
from callsheet.runs.analysis.exit_code import exit_code
from callsheet.runs.claimed_outputs import claim_outputs
from callsheet.runs.flags import NO_OUTPUTS, OutputFlags
from callsheet.runs.listeners import TerminalListener
from callsheet.runs.recorder import RunRecorder
from callsheet.support.config import load_config
from callsheet.support.text import counted


def check(
    *,
    bundle: flags.Bundle = None,
    atom: Annotated[str | None, Parameter(help="One atom of the bundle.")] = None,
    every: flags.Every = False,
    mode: Annotated[
        Literal["dry-run", "integration"], Parameter(help="integration also checks a connection.")
    ] = "dry-run",
    connection_id: flags.ConnectionId = None,
    nexus_url: flags.NexusUrl = None,
    root: flags.Root = DEFAULT_ROOT,
    contract: flags.ContractFlag = None,
    strict: Annotated[bool, Parameter(help="Fail on warnings too.")] = False,
    quiet: Annotated[bool, Parameter(alias="-q", help="Show only the atoms that do not pass.")] = False,
    out: OutputFlags = NO_OUTPUTS,
) -> int:
    outputs = claim_outputs(out.outputs())
    _check_usage(bundle, atom, every, mode, connection_id)
    config = load_config()
    atoms = select(root, bundle, atom)
    planned = Run(kind="atom", pending=tuple(map(key_of, atoms)), policy=Policy(strict=strict))
    inputs = [seed_path(root), *(each.path for each in atoms)] if outputs.paths else []

    def show_result(result: Result) -> None:
        if not quiet or result.outcome != "pass" or (strict and result.warnings):
            show(check_lines(result))

    def show_summary(run: Run) -> None:
        show(summary_lines(run, _next_step(root, atoms, connection_id, contract)))

    terminal = TerminalListener(show_result=show_result, show_summary=show_summary)
    with RunRecorder(planned, outputs, config, [terminal], inputs=inputs) as recorder:
        auth_types = auth_types_of(read_declarations(root))
        inspections = inspect_atoms(atoms, auth_types, contract)
        if connection_id is not None:
            from callsheet.atoms.connections import ConnectionCheck

            connection = ConnectionCheck(config, nexus_url, connection_id, auth_types.get(atoms[0].bundle))
            inspections = connection.checked(inspections)
        bundles = (
            counted(len({each.bundle for each in atoms}), "bundle")
            if every
            else f"the bundle {atoms[0].bundle}"
        )
        show([f"Atom test, {mode}: {counted(len(atoms), 'atom')} in {bundles}, under {root}", ""])
        for number, inspection in enumerate(inspections):
            recorder.add(inspection.result(number))
    return exit_code(recorder.run)


def _check_usage(
    bundle: str | None, atom: str | None, every: bool, mode: str, connection_id: str | None
) -> None:
    flags.require_bundle_or_all(bundle, every)
    if every and atom is not None:
        raise UsageError("--atom needs --bundle, not --all")
    if every and mode == "integration":
        raise UsageError(
            "--all is for dry-run only", hint="a connection belongs to one bundle: give --bundle"
        )
    if mode == "integration" and connection_id is None:
        raise UsageError(
            "integration mode needs --connection-id", hint=f"get one with callsheet nexus register {bundle}"
        )
    if mode == "dry-run" and connection_id is not None:
        raise UsageError("a dry run would not check --connection-id", hint="add --mode integration")


def _next_step(root: Path, atoms: list[Atom], connection_id: str | None, contract: str | None) -> str:
    bundle = atoms[0].bundle if atoms[0].bundle == atoms[-1].bundle else "BUNDLE"
    if connection_id is None:
        held_to = ["--contract", contract] if contract else []
        words = ["test", "--bundle", bundle, *held_to, "--mode", "integration", "--connection-id", "ID"]
        return (
            f"{flags.command_line(root, 'atom', *words)}, with an ID from callsheet nexus register {bundle}"
        )
    words = [
        "run",
        "--bundle",
        bundle,
        "--atom",
        atoms[0].name,
        "--args",
        "{…}",
        "--connection-id",
        connection_id,
    ]
    return flags.command_line(root, "atom", *words)
