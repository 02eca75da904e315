import os
import shutil
import sysconfig

import pytest

from callsheet.model.errors import CallsheetError
from callsheet.services.testing.installing import install
from callsheet.services.testing.project import inspect
from tests.services.testing.conftest import LEAN_PYTEST

PYPROJECT = """
    [build-system]
    requires = ["flit_core"]
    build-backend = "flit_core.buildapi"
    [project]
    name = "shop"
    version = "1"
    description = "A service"
    optional-dependencies.dev = ["six"]
"""


def steps_of(folder):
    """What would be run, less the making of the venv. The steps themselves are not run."""
    steps = []
    install(inspect(folder, has_command=False), steps.append)
    return [" ".join(step).rpartition("--no-input ")[2] for step in steps if step[1] != "-I"]


def test_a_real_venv_is_made_once_and_a_failed_install_is_an_error(cli, workspace, monkeypatch):
    """The one test that installs from the package index."""
    monkeypatch.setenv("PIP_COMPILE", "false")
    test = "import six, shop, sys\ndef test_it(): assert sys.prefix.endswith('shop/.venv')"
    folder = workspace.service(
        "shop", {"pyproject.toml": PYPROJECT, "src/shop.py": "OPEN = True", "tests/test_it.py": test}
    )
    install_log = workspace.root / ".callsheet/test/shop/install.log"
    first = cli("test", "shop", "--coverage", "--hermetic")
    assert (first.code, install_log.exists(), "100%" in first.out) == (0, True, True), first.text
    assert (folder / ".venv/bin/pip").is_file()
    assert steps_of(folder) == []
    (folder / "requirements.txt").write_text("./no-such-folder")
    broken = cli("test", "shop", "-o", "out.json")
    assert (broken.code, "no-such-folder" in broken.out) == (3, True)
    assert workspace.results() == {("shop", "tests"): ("error", "install-failed")}


def test_npm_installs_a_dependency_once(cli, workspace):
    workspace.write({"helper/package.json": '{"name": "helper", "version": "1.0.0"}', "helper/index.js": ""})
    package = {"devDependencies": {"helper": "file:../helper"}}
    folder = workspace.npm("web", {"test": "test -f node_modules/helper/index.js"}, {}, package)
    assert cli("test", "web").code == 0
    assert steps_of(folder) == []
    (folder / "package-lock.json").write_text("{}")
    assert steps_of(folder) == ["npm ci --include=dev --no-audit --no-fund"]


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"pyproject.toml": PYPROJECT, "package.json": "{}"}, "-e .[dev] pytest pytest-cov"),
        ({"setup.py": ""}, "-e . pytest pytest-cov pytest-asyncio"),
        (
            {"pyproject.toml": "[tool.ruff]", "requirements.txt": ""},
            "-r requirements.txt pytest pytest-cov pytest-asyncio",
        ),
        (
            {"requirements.txt": "", "requirements-dev.txt": "", "requirements-gpu.txt": ""},
            "-r requirements.txt -r requirements-dev.txt pytest pytest-cov",
        ),
        (
            {
                "pyproject.toml": '[project]\n[dependency-groups]\ndev = ["a", {include-group = "b"}]\n'
                'b = ["c", {include-group = "dev"}]'
            },
            "a c -e . pytest pytest-cov",
        ),
    ],
)
def test_what_is_installed_follows_the_files(workspace, files, wanted):
    assert steps_of(workspace.service("one", files)) == [wanted]


def test_only_a_change_of_content_installs_again(workspace):
    folder = workspace.service(
        "one", {"requirements.txt": "\ufeff-r more/base.txt\r\n", "more/base.txt": "-r ../requirements.txt"}
    )
    assert steps_of(folder)
    (folder / "requirements.txt").touch()
    assert not steps_of(folder)
    (folder / "more/base.txt").write_text("six")
    assert steps_of(folder)


def test_a_failed_install_is_not_remembered_as_done(workspace):
    def fail(step):
        raise RuntimeError

    folder = workspace.service("one", {"requirements.txt": "good"})
    steps_of(folder)
    (folder / "requirements.txt").write_text("bad")
    with pytest.raises(RuntimeError):
        install(inspect(folder, has_command=False), fail)
    (folder / "requirements.txt").write_text("good")
    assert steps_of(folder)


def test_an_existing_venv_is_reused(workspace):
    folder = workspace.service("one", {"venv/pyvenv.cfg": "", "venv/lib/python3/site-packages/pip/x": ""})
    steps = []
    install(inspect(folder, has_command=False), steps.append)
    assert [step[:3] for step in steps] == [[str(folder / "venv/bin/python"), "-m", "pip"]]


def test_poetry_installs_its_own_projects(workspace, monkeypatch):
    folder = workspace.service("one", {"pyproject.toml": '[tool.poetry]\nname = "one"'})
    programs = workspace.root / "bin"
    programs.mkdir()
    true = shutil.which("true")
    monkeypatch.setenv("PATH", str(programs))
    with pytest.raises(CallsheetError, match="poetry is not installed"):
        steps_of(folder)
    (programs / "poetry").symlink_to(true)
    assert steps_of(folder) == ["poetry install --no-interaction", "pytest pytest-cov"]


def test_a_stale_poetry_lock_does_not_make_a_poetry_project(workspace):
    folder = workspace.service("one", {"pyproject.toml": PYPROJECT, "poetry.lock": ""})
    assert steps_of(folder) == ["-e .[dev] pytest pytest-cov"]


@pytest.mark.parametrize(
    ("lock", "kind"), [({"poetry.lock": ""}, "poetry"), ({}, "pytest")], ids=["locked", "unlocked"]
)
def test_poetrys_backend_names_it_where_there_is_a_lock_to_follow(workspace, lock, kind):
    pyproject = '[project]\nname = "one"\n[build-system]\nbuild-backend = "poetry.core.masonry.api"'
    folder = workspace.service("one", {"pyproject.toml": pyproject} | lock)
    assert inspect(folder, has_command=False).kind == kind


PASSING = {"tests/test_it.py": "def test_it(): pass", "requirements.txt": "./no-such-folder"}


def test_an_install_command_replaces_ours_and_runs_in_the_services_environment(cli, workspace):
    command = "python -c 'import sys; print(sys.prefix)' >> installs"
    folder = workspace.python("one", PASSING, install=command)
    for _ in range(2):
        done = cli("test", "one")
        assert done.code == 0, done.text
    assert (folder / "installs").read_text().split() == [str(folder / ".venv")] * 2
    assert steps_of(folder)  # What it installed is unknown, so ours is no longer taken for done.


def test_an_install_command_that_fails_is_an_error(cli, workspace):
    workspace.service("one", test="true", install="echo no network; exit 4")
    done = cli("test", "one", "-o", "out.json")
    assert (done.code, "no network" in done.out) == (3, True)
    assert workspace.results() == {("one", "tests"): ("error", "install-failed")}


def test_install_false_uses_the_environment_as_it_is(cli, workspace):
    folder = workspace.python("one", PASSING, install=False)
    (folder / "requirements.txt").write_text("./another-missing-folder")
    assert cli("test", "one").code == 0
    assert not (workspace.root / ".callsheet/test/one/install.log").exists()


def test_install_false_without_a_venv_uses_the_python_on_path(cli, workspace, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    folder = workspace.service("one", PASSING | {"pytest.ini": LEAN_PYTEST}, install=False)
    done = cli("test", "one")
    assert (done.code, (folder / ".venv").exists()) == (0, False), done.text
