import io
import os
import socket
import subprocess
import sys

import pytest

from callsheet.atoms.commands import check as atom_check


def test_a_pass_shows_eight_checks_and_the_next_step(project, cli):
    project.atom()
    project.write("", "__init__")
    finished = cli("atom", "test", "--bundle", "demo/")
    assert (finished.code, finished.out.count("✓")) == (0, 8)
    assert "PASSED (8 passed)" in finished.out
    assert "ALL PASSED (1 atom" in finished.out
    assert "Next: callsheet atom test --bundle demo --mode integration" in finished.out
    assert not (project.folder / ".callsheet").exists()


def test_a_failure_gives_its_line_and_remedy(project, cli):
    project.atom("return eval('{}')", params="spare")
    finished = cli("atom", "test", "--bundle", "demo", "--atom", "demo_go.py")
    assert finished.code == 1
    assert (
        "✗ integrations/atoms/demo/demo_go.py:3: uses eval [forbidden-code]\n      hint: parse"
        in finished.out
    )
    assert "FAILED (7 passed, 1 failed, 1 warning)" in finished.out
    assert "ALL PASSED" not in finished.out


def test_it_neither_runs_the_file_nor_opens_a_socket(project, cli, monkeypatch):
    project.atom(above="open('ran', 'w')")
    monkeypatch.setattr(socket, "socket", None)
    assert cli("atom", "test", "--all").code == 0
    assert not (project.folder / "ran").exists()


def test_strict_fails_on_warnings(project, cli):
    project.atom(params="spare")
    finished = cli("atom", "test", "--all", "--strict", "-q")
    assert (finished.code, "ALL PASSED" in finished.out, "unused-parameter" in finished.out) == (
        1,
        False,
        True,
    )


def test_bad_files_fail_alone_among_many(project, cli):
    names = [f"demo_{number:02}" for number in range(70)]
    for name in names:
        project.atom(name=name)
    project.write(b"\xff\xfe", "demo_10")
    project.write("x = " + "(" * 5000, "demo_40")
    project.atom(bundle="_private")
    finished = cli("atom", "test", "--all", "-q", "-o", "results.json", "--junit", "junit.xml")
    results = project.results()
    assert [each["id"] for each in results] == [f"demo/{name}" for name in names]
    assert [each["id"] for each in results if not each["passed"]] == ["demo/demo_10", "demo/demo_40"]
    assert (finished.code, "demo_11" in finished.out) == (1, False)
    assert "demo/demo_40" in (project.folder / "junit.xml").read_text()


def test_a_missing_atom_fails_with_the_nearest_name(project, cli):
    project.atom()
    finished = cli("atom", "test", "--bundle", "demo", "--atom", "demo_gone")
    assert finished.code == 1
    assert 'did you mean "demo_go"?' in finished.out
    assert finished.out.count("not checked") == 7


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        ("", 2, "either --bundle"),
        ("--all --bundle demo", 2, "either --bundle"),
        ("--all --atom demo_go", 2, "--atom needs --bundle"),
        ("--all --mode integration --connection-id x", 2, "dry-run only"),
        ("--bundle demo --mode integration", 2, "needs --connection-id"),
        ("--bundle demo --connection-id x", 2, "add --mode integration"),
        ("--bundle demo --atom ../x", 2, "not a path"),
        ("--all --root nowhere", 2, "--root"),
        ("--all -o integrations/atoms/demo/demo_go.py", 2, "an input"),
        ("--bundle demi", 5, 'did you mean "demo"'),
        ("--all --root integrations/atoms/demo", 5, "no atoms"),
    ],
)
def test_misuse_is_never_green(project, cli, flags, code, said):
    project.atom()
    finished = cli("atom", "test", *flags.split())
    assert (finished.code, said in finished.err) == (code, True)


def test_ctrl_c_keeps_what_was_checked(project, cli, monkeypatch):
    project.atom()
    project.atom(name="demo_late")
    inspect_atoms = atom_check.inspect_atoms

    def interrupted(*args):
        yield next(inspect_atoms(*args))
        raise KeyboardInterrupt

    monkeypatch.setattr(atom_check, "inspect_atoms", interrupted)
    finished = cli("atom", "test", "--all", "-o", "results.json")
    assert (finished.code, "ALL PASSED" in finished.out, len(project.results())) == (130, False, 1)


def test_an_output_that_is_not_unicode_still_gets_the_verdict(project, cli, monkeypatch):
    project.atom()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", narrow := io.TextIOWrapper(io.BytesIO(), "ascii"))
        assert cli("atom", "test", "--all").code == 0
    assert b"ALL PASSED" in narrow.buffer.getvalue()


def test_a_terminal_gets_colour_but_no_escape_from_a_file_name(project, cli, monkeypatch):
    project.write("", "demo\x1b[2J")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = cli("atom", "test", "--all").out
    assert ("\x1b[31m" in out, "\x1b[2J" in out) == (True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such names")
@pytest.mark.parametrize("part", ["name", "bundle"])
def test_a_name_that_is_not_utf8_crashes_nothing(project, cli, part):
    project.atom()
    project.write("", **{part: os.fsdecode(b"caf\xe9")})
    assert cli("atom", "test", "--all", "-o", "results.json", "--junit", "junit.xml").code == 1
    assert sorted(each["outcome"] for each in project.results()) == ["fail", "pass"]
    assert cli("atom", "list", "--json").code == 0


def test_workers_end_when_the_command_is_killed(project):
    for number in range(64):
        project.atom(name=f"demo_{number}")
    script = """
import os
from callsheet.atoms import dry_run
from callsheet.atoms import layout
os.cpu_count = lambda: 2
for _ in dry_run.inspect_atoms(layout.select(layout.DEFAULT_ROOT), {}):
    os._exit(0)
"""
    # The output ends only when every worker has let go of it.
    subprocess.run(
        [sys.executable, "-c", script], cwd=project.folder, capture_output=True, timeout=30, check=True
    )


NEWER = 'async def demo_new():\n    """Do it."""\n    return await nexus_call("GET", "https://x.test")\n'


@pytest.mark.parametrize(
    ("flags", "outcomes"),
    [("", "pass pass"), ("--contract auth-info", "pass fail"), ("--contract nexus-call", "fail pass")],
)
def test_each_atom_tells_its_contract_unless_one_is_given(project, cli, flags, outcomes):
    project.atom()
    project.write(NEWER, "demo_new")
    finished = cli("atom", "test", "--all", "-o", "results.json", *flags.split())
    assert [each["outcome"] for each in project.results()] == outcomes.split()
    assert ("1 atom passed with auth_info, which JarvisCore 3 refuses" in finished.out) == (not flags)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (NEWER.replace("new()", "new(auth_info: dict)"), "is an async def"),
        (NEWER.replace("async ", "").replace("await ", ""), "is not an async def"),
        (NEWER.replace("await nexus_call", "dict.fromkeys"), "never uses nexus_call"),
        ('def demo_new() -> dict:\n    """Do it."""\n    return {}\n', "no first parameter"),
        (NEWER.replace("demo_new", "demo_old"), 'no top-level function "demo_new"'),
    ],
)
def test_a_file_that_fits_neither_contract_fails(project, cli, source, said):
    project.write(source, "demo_new")
    finished = cli("atom", "test", "--all")
    assert (finished.code, said in finished.out) == (1, True), finished.out
