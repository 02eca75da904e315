"""What the atom commands print."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from callsheet.atoms.ladder import GOLDEN_STREAK
from callsheet.atoms.layout import Atom
from callsheet.atoms.rules import CHECKS, CONNECTION_CHECK
from callsheet.model.atom import STAGES, AtomDetail, Standing
from callsheet.model.findings import Finding
from callsheet.model.results import Result, Run
from callsheet.support.text import counted, printable

_VERDICTS = {"pass": "PASSED", "fail": "FAILED", "error": "ERROR"}
# Thousands of lines go out, so they are coloured by their first word rather than through rich.
_COLOURS = {
    "✓": 32,
    "PASSED": 32,
    "ALL": 32,
    "✗": 31,
    "FAILED": 31,
    "SOME": 31,
    "!": 33,
    "?": 33,
    "ERROR": 33,
}
_RULE = "  " + "─" * 48


def show(lines: Iterator[str] | Sequence[str]) -> None:
    text = printable("\n".join(lines))
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        text = "\n".join(map(_coloured, text.split("\n")))
    encoding = sys.stdout.encoding or "utf-8"  # A pipe on Windows cannot hold the marks.
    print(text.encode(encoding, "replace").decode(encoding), flush=True)


def _coloured(line: str) -> str:
    colour = _COLOURS.get(line.lstrip().partition(" ")[0])
    return f"\x1b[{colour}m{line}\x1b[0m" if colour else line


def check_lines(result: Result) -> Iterator[str]:
    """One atom: a line for each check, then the deeper findings, then its verdict."""
    detail = result.detail_as(AtomDetail)
    checks = CHECKS[detail.contract] | {CONNECTION_CHECK: "Connection resolves, is unexpired and fits"}
    yield from (result.key.id, _RULE)
    for check, label in checks.items():
        if check in detail.passed:
            yield f"  ✓ {label}"
        elif broken := [each for each in result.findings if each.rule == check]:
            yield from finding_lines(broken)
        elif check != CONNECTION_CHECK:
            yield f"  - {label}: not checked"
    yield from finding_lines([each for each in result.findings if each.rule not in checks])
    failed = {each.rule for each in result.findings if each.severity == "error" and not each.undecided}
    counts = [f"{len(detail.passed)} passed"]
    counts += [f"{len(failed)} failed"] if failed else []
    counts += [counted(len(result.warnings), "warning")] if result.warnings else []
    yield from (_RULE, f"  {_VERDICTS[result.outcome]} ({', '.join(counts)})", "")


def finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    for each in findings:
        mark = "!" if each.severity == "warning" else "?" if each.undecided else "✗"
        yield f"  {mark} {each.file}:{each.line}: {each.message} [{each.rule}]"
        yield f"      hint: {each.hint}"


def summary_lines(run: Run, next_step: str) -> Iterator[str]:
    outcomes = Counter(result.outcome for result in run.results)
    warnings = sum(len(result.warnings) for result in run.results)
    counts = [f"{outcomes['pass']:,} passed", f"{outcomes['fail']:,} failed"]
    counts += [counted(outcomes["error"], "error")] if outcomes["error"] else []
    counts += [counted(warnings, "warning")] if warnings else []
    if run.interrupted:
        verdict, next_step = "INTERRUPTED", "run it again"
    elif outcomes["fail"]:
        verdict, next_step = "SOME FAILED", "fix what is marked ✗, and run it again"
    elif outcomes["error"]:
        verdict, next_step = (
            "ERROR",
            "nothing is known of the connection: bring the gateway up, and run it again",
        )
    elif warnings and run.policy.strict:
        verdict, next_step = "SOME FAILED under --strict", "fix or waive what is marked !, and run it again"
    else:
        verdict = "ALL PASSED"
    contracts = Counter(each.detail_as(AtomDetail).contract for each in run.results if each.outcome == "pass")
    if len(contracts) > 1:
        older = counted(contracts["auth-info"], "atom")
        yield f"! {older} passed with auth_info, which JarvisCore 3 refuses: see --contract nexus-call"
    yield from (
        "═" * 52,
        f"{verdict} ({counted(len(run.results), 'atom')}: {', '.join(counts)})",
        f"Next: {next_step}",
    )


def standing_text(standing: Standing) -> str:
    streak = counted(standing.streak, "success", "successes")
    basis = {
        "earned": f"earned: {counted(standing.runs, 'run')}, {streak} in a row",
        "declared": "declared",
        "changed": "changed since its last run",
        "new": "never run",
    }[standing.basis]
    return f"{standing.stage} ({basis})"


def list_lines(standings: Mapping[Atom, Standing]) -> Iterator[str]:
    for bundle, grouped in groupby(standings, key=lambda atom: atom.bundle):
        atoms = list(grouped)
        width = max(len(atom.name) for atom in atoms)
        yield f"{bundle} ({counted(len(atoms), 'atom')})"
        yield from (f"  {atom.name:<{width}}  {standing_text(standings[atom])}" for atom in atoms)
    stages = Counter(standing.stage for standing in standings.values())
    totals = ", ".join(f"{stages[stage]:,} {stage}" for stage in STAGES if stages[stage])
    bundles = counted(len({atom.bundle for atom in standings}), "bundle")
    yield f"\n{bundles}, {counted(len(standings), 'atom')}: {totals}"


def execution_lines(result: Result) -> Iterator[str]:
    detail = result.detail_as(AtomDetail)
    assert detail.standing
    yield from (f"  | {line}" for line in detail.log.splitlines())
    if detail.output is not None:
        yield json.dumps(detail.output, indent=2, ensure_ascii=False)
    yield from finding_lines([each for each in result.findings if each.severity == "error"])
    yield f"{_VERDICTS[result.outcome]} {result.key.id} in {result.seconds:.2f} s"
    yield f"Stage: {standing_text(detail.standing)}"
    if detail.standing.stage == "verified":
        yield f"Next: {GOLDEN_STREAK - detail.standing.streak} more in a row to be golden"
