import pytest

from callsheet.atoms import vault
from callsheet.fakes.nexus import nexus_app
from tests.atoms.project import Project


@pytest.fixture
def project(tmp_path, cli):
    return Project(tmp_path, cli)


@pytest.fixture
def unlocked(monkeypatch):
    """NEXUS_SECRET is set, and keys are cheap to derive. The walk in the docs pays the real cost."""
    monkeypatch.setenv("NEXUS_SECRET", "open sesame")
    monkeypatch.setitem(vault._SCRYPT, "n", 16)


@pytest.fixture
def nexus_url(serve):
    return serve(nexus_app())
