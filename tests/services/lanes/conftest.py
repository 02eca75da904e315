import json
import subprocess
import textwrap

import psutil
import pytest

from tests.waiting import is_running

# A service with nothing to import. It answers /NAME with that environment variable.
SERVER = """
import os, socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("serving", sys.argv[2:])
while True:
    with listener.accept()[0] as client, client.makefile("rb") as request:
        lines = list(iter(lambda: request.readline().strip(), b""))
        if not lines:
            continue
        name = lines[0].split()[1].decode()[1:]
        if name == "die":
            sys.exit("out of memory")
        status = 200 if name == "health" or name in os.environ else 404
        client.sendall(f"HTTP/1.0 {status} -\\r\\n\\r\\n{os.environ.get(name, '')}".encode())
"""


class Project:
    def __init__(self, folder, cli):
        self.folder = folder
        self.cli = cli
        self.write("server.py", SERVER)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def run(self, config, *flags):
        """Run the lane `it`."""
        self.write("callsheet.toml", config)
        return self.cli("lane", "run", "it", "-o", "results.json", *flags)

    def report(self, *tests):
        """Write report.xml from (name, case, verdict), for `run = "cp report.xml {junit}"`."""
        cases = "".join(
            f'<testcase name="{name}">'
            + (f'<properties><property name="qa_case" value="{case}"/></properties>' if case else "")
            + (f'<{verdict} message="because"/>' if verdict else "")
            + "</testcase>"
            for name, case, verdict in tests
        )
        self.write("report.xml", f"<testsuite>{cases}</testsuite>")

    @property
    def results(self):
        return json.loads((self.folder / "results.json").read_text())

    @property
    def outcomes(self):
        return {entry["id"]: entry["outcome"] for entry in self.results["test_results"]}

    def read(self, name):
        return (self.folder / name).read_text()

    def log(self, name):
        return self.read(f".callsheet/lanes/it/logs/{name}.log")

    def commit(self, repo, files, branch="main"):
        """Commit `files` to a branch of repos/REPO, and give the SHA."""
        for name, text in files.items():
            self.write(f"repos/{repo}/{name}", text)
        script = (
            f"git init -q -b main && git checkout -q -B {branch} && git add . && "
            "git -c user.name=t -c user.email=t@example.com commit -q -m change && git rev-parse HEAD && "
            "git checkout -q main"
        )
        return subprocess.check_output(
            script, shell=True, cwd=self.folder / "repos" / repo, text=True
        ).strip()


@pytest.fixture
def project(tmp_path, cli):
    """A project folder. Whatever a test does in it, no process may be left afterwards."""
    before = set(psutil.Process().children(recursive=True))
    yield Project(tmp_path, cli)
    started = set(psutil.Process().children(recursive=True)) - before
    assert not [process.cmdline() for process in started if is_running(process.pid)]
