"""Checking atoms without importing them."""

import gc
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from callsheet.atoms.layout import Atom, atoms_in
from callsheet.atoms.lint import entry, names, traffic
from callsheet.atoms.lint.flow import trace_atom
from callsheet.atoms.lint.forbidden import forbidden_code
from callsheet.atoms.lint.nexus_call import nexus_call_findings
from callsheet.atoms.lint.scopes import Scan
from callsheet.atoms.lint.waivers import apply_waivers
from callsheet.atoms.rules import CHECKS, finding
from callsheet.atoms.schema import tool_of
from callsheet.atoms.source import Source, bounded_depth, fingerprint, read_source
from callsheet.model.atom import AtomDetail, Contract
from callsheet.model.case import Tool
from callsheet.model.errors import UsageError
from callsheet.model.findings import Finding, outcome_of
from callsheet.model.results import Key, Result
from callsheet.support.text import did_you_mean

_BATCH = 32  # Files for each hand-over to a worker. Fewer than two batches are not worth a process.


class Runnable(Struct, frozen=True):
    """An atom that passed, exactly as it was checked, so that an edit in between is never what runs."""

    text: str
    fingerprint: str
    tool: Tool


class Inspection(Struct, frozen=True):
    atom: Atom
    contract: Contract
    findings: tuple[Finding, ...]
    passed: tuple[str, ...] = ()
    line: int = 1  # Of the atom's function.
    credential_keys: tuple[str, ...] = ()
    runnable: Runnable | None = None

    @property
    def errors(self) -> list[Finding]:
        return [each for each in self.findings if each.severity == "error"]

    def result(self, number: int = 0) -> Result:
        return Result(
            key=key_of(self.atom),
            number=number,
            outcome=outcome_of(self.findings),
            detail=AtomDetail(self.atom.file, self.contract, self.passed),
            findings=self.findings,
            category=self.atom.bundle,
        )


def key_of(atom: Atom) -> Key:
    return Key("atoms", atom.id)


def inspect_atom(
    atom: Atom,
    auth_types: Mapping[str, str | None],
    contract: Contract | None = None,
    *,
    describe: bool = False,
) -> Inspection:
    """With no `contract`, the file tells its own. `describe` fills in `runnable` for an atom that passes."""
    if not atom.path.is_file():
        folder = atom.path.parent
        others = [each.name for each in atoms_in(folder.parent, folder.name) if each != atom]
        missing = finding(
            "file-exists", 1, "there is no such file", did_you_mean(atom.name, others), file=atom.file
        )
        return Inspection(atom, contract or "auth-info", (missing,))
    try:
        source = read_source(atom.path)
        with bounded_depth(atom.path), closing(Scan(source.tree)) as scan:
            return _inspect_source(atom, source, scan, auth_types.get(atom.bundle), contract, describe)
    except UsageError as error:
        return _unreadable(atom, contract or "auth-info", error)


def _unreadable(atom: Atom, contract: Contract, error: UsageError) -> Inspection:
    line = (error.where and error.where.line) or 1
    invalid = finding(
        "valid-python", line, error.message, error.hint or "check its permissions", file=atom.file
    )
    return Inspection(atom, contract, (invalid,), passed=("file-exists",))


def _inspect_source(
    atom: Atom, source: Source, scan: Scan, auth_type: str | None, contract: Contract | None, describe: bool
) -> Inspection:
    function = entry.find_entry(scan, atom.name)
    contract = contract or entry.contract_of(scan, function)
    is_newer = contract == "nexus-call"
    found = [*forbidden_code(scan), *names.undefined_names(scan, ["nexus_call"] if is_newer else [])]
    if not is_newer:  # The newer contract has a stricter check of its own.
        found += names.import_time_code(scan)
    made = list(CHECKS[contract])
    keys: tuple[str, ...] = ()
    if function:
        trace = trace_atom(source.tree, function)
        keys = () if trace.hands_on_auth_info else tuple(trace.credential_keys)
        found += entry.common_findings(scan, function, contract)
        found += (
            nexus_call_findings(scan, function, atom.bundle, trace)
            if is_newer
            else entry.auth_info_findings(scan, function)
        )
        found += names.unused_parameters(scan, function)
        found += traffic.request_findings(trace)
        found += traffic.credential_findings(trace, auth_type)
    else:
        found.append(entry.missing_entry(scan, atom.name))
        made = ["file-exists", "valid-python", "function-name", "forbidden-code"]

    found += names.names_without_a_value(scan, function)
    standing = apply_waivers(list(dict.fromkeys(found)), source.text)
    standing.sort(key=lambda each: (each.severity, each.line or 0))
    findings = tuple(replace(each, file=atom.file) for each in standing)
    broken = {each.rule for each in findings}
    runnable = None
    if describe and function and outcome_of(findings) == "pass":
        runnable = Runnable(source.text, fingerprint(source.content), tool_of(function))
    passed = tuple(check for check in made if check not in broken)
    return Inspection(atom, contract, findings, passed, function.lineno if function else 1, keys, runnable)


def inspect_atoms(
    atoms: Sequence[Atom],
    auth_types: Mapping[str, str | None],
    contract: Contract | None = None,
    *,
    describe: bool = False,
) -> Iterator[Inspection]:
    """In the order given, on every core when there are many."""
    inspect = partial(inspect_atom, auth_types=auth_types, contract=contract, describe=describe)
    workers = min(os.cpu_count() or 1, len(atoms) // _BATCH)
    if workers < 2:
        yield from map(inspect, atoms)
        return

    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # The fork server would open a socket, which a dry run promises not to do.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_prepare_worker)
    try:
        yield from pool.map(inspect, atoms, chunksize=_BATCH)
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    import signal
    import threading

    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    gc.freeze()  # What came from the parent is never garbage, so no collection need look at it.


def _end_with_parent() -> None:
    """A worker whose parent was killed would wait for work for ever, and hold its output open."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
