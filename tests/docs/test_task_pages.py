"""The task pages on assistants, targets, logs, users and calls, followed from the top in an empty folder."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

from aiohttp import web

from tests.docs.pages import ROOT, blocks, commands, save_files

HOW_TO = ROOT / "docs/how-to"


def edit_as_told(page, name):
    """Make the change that the page asks for in the file `name`."""
    told = re.search(rf"In `{name}`, change `(.+?)` to `(.+?)`", page.read_text("utf-8"))
    before = Path(name).read_text()
    assert before.count(told[1]) == 1
    Path(name).write_text(before.replace(told[1], told[2]))


def test_simulated_user(cli, module):
    page = HOW_TO / "simulated-user.md"
    save_files(page, module)
    passing, failing = blocks(page, "text")
    finished = [cli(*command) for command in commands(page)]
    assert [each.code for each in finished] == [0, 0, 1, 0, 1], [each.text for each in finished]
    # The agent asks its two questions in either order.
    assert set(passing.splitlines()) <= set(finished[0].out.splitlines())
    assert failing in finished[2].out

    edit_as_told(page, "support.py")
    module("support", Path("support.py").read_text())
    fixed = cli("run", "outcome.yaml", "regression.yaml", "--target", "python:support:respond")
    assert fixed.code == 0, fixed.text


def test_import(cli, module):
    page = HOW_TO / "import.md"
    save_files(page, module)
    draft, print_tools, run, draft_for_an_agent = commands(page)
    assert cli(*draft).code == 0
    assert [Path("draft.yaml").read_text()] == blocks(page, "yaml")

    *arguments, _, tools = print_tools
    Path(tools).write_bytes(subprocess.check_output([sys.executable, "-m", "callsheet", *arguments]))
    assert cli(*run).code == 1
    edit_as_told(page, "draft.yaml")
    corrected = cli(*run)
    assert (corrected.code, "2 passed" in corrected.out) == (0, True), corrected.text
    assert cli(*draft_for_an_agent).code == 0


def test_own_assistant_in_python(cli, module):
    page = HOW_TO / "own-assistant.md"
    save_files(page, module)
    calls, state = [cli(*command) for command in commands(page)]
    assert (calls.code, state.code) == (0, 0), calls.text + state.text
    assert blocks(page, "text")[0] in calls.out
    assert "2 passed" in state.out


def test_own_assistant_behind_a_json_api(cli, module, serve, monkeypatch):
    page = HOW_TO / "own-assistant.md"
    save_files(page, module)

    async def answer(_request):
        return web.json_response(text=blocks(page, "json")[0])

    app = web.Application()
    app.router.add_post("/chat", answer)
    Path("callsheet.toml").write_text(blocks(page, "toml")[0].replace("http://127.0.0.1:9000", serve(app)))
    monkeypatch.setenv("SUPPORT_KEY", "support-0123456789")
    finished = cli("run", "suite.yaml", "--target", "support")
    assert finished.code == 0, finished.text


def install_in_working_folder():
    """Leave the entry points of pyproject.toml where `python -m` finds them, as pip would."""
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    (info := Path(f"{project['name'].replace('-', '_')}-1.0.dist-info")).mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 1.0\n")
    [(group, entries)] = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {place}" for name, place in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))


def test_write_a_target(module, dead_port, tmp_path, monkeypatch):
    page = HOW_TO / "write-a-target.md"
    monkeypatch.chdir(tmp_path)
    save_files(page, module)
    install_in_working_folder()

    def run_against(port):
        [command] = [[word.replace("9000", str(port)) for word in each] for each in commands(page)]
        return subprocess.run([sys.executable, "-m", "callsheet", *command], capture_output=True, text=True)

    source = Path("assistant.py").read_text().replace("9000", "0")  # Any free port.
    with subprocess.Popen([sys.executable, "-uc", source], stdout=subprocess.PIPE) as assistant:
        try:
            running = run_against(int(assistant.stdout.readline().split()[-1]))
        finally:
            assistant.kill()
    assert running.returncode == 0, running.stdout + running.stderr
    assert blocks(page, "text")[0] in running.stdout

    stopped = run_against(dead_port)
    assert stopped.returncode == 3
    assert "start the assistant" in stopped.stdout + stopped.stderr
