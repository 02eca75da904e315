import sys
import tempfile

import pytest

from tests.runs.commands import arguments_of, write_project


@pytest.fixture
def passing(cli, serve, tmp_path_factory, monkeypatch):
    """`passing("atom test")` gives the arguments with which that command passes in the working folder."""
    scratch = str(tmp_path_factory.mktemp("scratch"))  # For e2e's lock, and what a killed lane leaves.
    monkeypatch.setenv("TMPDIR", scratch)
    monkeypatch.setattr(tempfile, "tempdir", scratch)
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_project()
    yield lambda command: arguments_of(command, serve, tmp_path_factory.mktemp("gateway"))
    sys.modules.pop("bot", None)
