"""Every pytest in the environment loads the plugin, however old it is. `make test` installs these two."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

INSTALLED = Path(sys.prefix, "old-pytest")
SUITE = "- {utterance: hello, reply: {contains: hi}}\n- {utterance: hello, reply: {contains: bye}}"

pytestmark = pytest.mark.skipif(not INSTALLED.is_dir(), reason="run: make .venv/old-pytest/.ready")


@pytest.fixture
def run_pytest(tmp_path):
    def run(version, files, *flags):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        env = os.environ | {"PYTHONPATH": str(INSTALLED / version), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", "-p", "callsheet.pytest_plugin", *flags]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert f"pytest-{version}." in done.stdout, done.stderr
        return done

    return run


def test_pytest_6_runs_unrelated_tests_and_writes_their_case(run_pytest, tmp_path):
    test = "import pytest\n@pytest.mark.qa_case('CASE-001')\ndef test_it(): pass"
    done = run_pytest("6", {"test_it.py": test, "other.yaml": ""}, "--junitxml=out.xml")
    assert done.returncode == 0, done.stdout
    assert 'name="qa_case" value="CASE-001"' in (tmp_path / "out.xml").read_text()


@pytest.mark.parametrize(
    "files", [{"a.callsheet.yaml": SUITE}, {"test_it.py": "def test_it(converse): pass"}]
)
def test_pytest_6_is_red_for_what_it_cannot_run_and_says_why(run_pytest, files):
    done = run_pytest("6", files | {"test_other.py": "def test_other(): pass"})
    assert (done.returncode in (1, 2), "needs pytest 7 or later" in done.stdout) == (True, True), done.stdout


def test_pytest_7_with_pluggy_1_0_runs_suites_and_conversations(run_pytest, model):
    test = "def test_it(converse): converse().say('hello', reply={'contains': 'hi'})"
    target = model("hi", "hi", "hi").target
    done = run_pytest("7", {"a.callsheet.yaml": SUITE, "test_it.py": test}, "--callsheet-target", target)
    assert ("pluggy-1.0." in done.stdout, "1 failed, 2 passed" in done.stdout) == (True, True), done.stdout
