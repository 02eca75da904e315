import pytest

from callsheet.conversations.suites import load_suites
from callsheet.model.errors import UsageError
from tests.conversations.suites.samples import TOOLS


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    write_file("tools.yaml", TOOLS)
    return write_file


@pytest.fixture
def load(write, tmp_path):
    def load_text(content, name="suite.yaml", *, tools=False):
        tools_file = tmp_path / "tools.yaml" if tools else None
        return load_suites([write(name, content)], root=tmp_path, tools=tools_file).cases

    return load_text


@pytest.fixture
def refusal(load):
    def refused(*args, **kwargs):
        with pytest.raises(UsageError) as caught:
            load(*args, **kwargs)
        return caught.value

    return refused
