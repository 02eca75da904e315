"""A failed atom or lane comes with a command that runs it again."""

import shlex
from pathlib import Path

import pytest
from msgspec.structs import replace

from callsheet.model.atom import AtomDetail, Standing
from callsheet.runs.reports.kinds import view_of
from callsheet.runs.store.results_file import read_results
from tests.runs.reports.runs import other_kind, render_html


def test_the_command_of_a_failed_atom_checks_that_atom_alone_in_the_same_way(cli):
    bundle = Path("my atoms/chat")
    bundle.mkdir(parents=True)
    for name in ("chat_send", "chat_read"):
        (bundle / f"{name}.py").write_text(f"def {name}(auth_info: dict) -> dict:\n    return {{}}\n")
    flags = ("--root", "my atoms", "--contract", "nexus-call", "--strict")
    assert cli("atom", "test", "--all", *flags, "-o", "all.json").code == 1
    run = read_results(Path("all.json"))
    command = view_of(run.results[1]).rerun_command(run)
    assert command in render_html(run)
    assert cli(*shlex.split(command)[1:], "-o", "one.json").code == 1
    again = read_results(Path("one.json"))
    assert (again.results, again.policy) == ((replace(run.results[1], number=0),), run.policy)


@pytest.mark.parametrize(
    ("detail", "command"),
    [
        ({"passed": ("connection",)}, "test {} --mode integration --connection-id ID"),
        ({"standing": Standing("candidate", "new")}, "run {} --args ARGS"),
    ],
)
def test_what_results_do_not_keep_is_left_to_fill_in(detail, command):
    run = other_kind("atom", "text")
    result = replace(run.results[1], detail=AtomDetail("atoms/chat/send.py", **detail))
    expected = "callsheet atom " + command.format("--bundle chat --atom send --root atoms")
    assert view_of(result).rerun_command(run) == expected


def test_a_lanes_case_gives_the_command_of_its_lane():
    run = other_kind("lane", "text")
    origin = replace(run.provenance, rerun=("callsheet", "lane", "run", "fast"))
    run = replace(run, provenance=origin, policy=replace(run.policy, allow_skips=True))
    assert "callsheet lane run fast --allow-skips" in render_html(run)
