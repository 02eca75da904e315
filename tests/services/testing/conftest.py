import json
import shutil
import subprocess
import sysconfig
import textwrap
import venv
from pathlib import Path

import pytest

from callsheet.services.testing.installing import install
from callsheet.services.testing.project import inspect

LEAN_PYTEST = "[pytest]\naddopts = --disable-plugin-autoload -p no:cacheprovider\n"


class Workspace:
    """A project folder with a callsheet.toml that grows by one service at a time."""

    def __init__(self, root):
        self.root = root

    def write(self, files, under=""):
        for name, text in files.items():
            path = self.root / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))

    def service(self, name, files=None, **settings):
        (self.root / name).mkdir(exist_ok=True)
        self.write(files or {}, name)
        lines = [
            f"{key} = {json.dumps(value)}\n"
            for key, value in ({"path": name} | settings).items()
            if value is not None
        ]
        with (self.root / "callsheet.toml").open("a") as config:
            config.writelines([f"[services.{name}]\n", *lines])
        return self.root / name

    def python(self, name, files, **settings):
        """A pytest service whose environment is ready: a real venv that borrows our own packages."""
        folder = self.service(name, {"pytest.ini": LEAN_PYTEST, ".venv/.gitignore": "*"} | files, **settings)
        venv.create(folder / ".venv", symlinks=True)
        (site_packages(folder) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        install(inspect(folder, has_command=False), lambda step: None)
        return folder

    def npm(self, name, scripts, files=None, package=None, **settings):
        if not shutil.which("npm"):
            pytest.skip("npm is not installed")
        manifest = json.dumps({"name": name, "scripts": scripts, **(package or {})})
        return self.service(name, {"package.json": manifest, **(files or {})}, **settings)

    def git(self, *args):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(
            ["git", *identity, *args], cwd=self.root, check=True, capture_output=True, text=True
        ).stdout

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "work")

    def link_editable(self, name, line):
        """What an editable install leaves: a path, or a line that installs an import hook."""
        (site_packages(self.root / name) / "editable.pth").write_text(line)

    def results(self):
        entries = json.loads((self.root / "out.json").read_text())["test_results"]
        return {
            (entry["suite"], entry["id"].rpartition("::")[2]): (
                entry["outcome"],
                *(each["rule"] for each in entry["findings"]),
            )
            for entry in entries
        }


def site_packages(folder: Path):
    return next(folder.glob(".venv/lib/*/site-packages"))


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)
