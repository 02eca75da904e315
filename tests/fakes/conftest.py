import pytest

from callsheet.fakes.script import read_script


@pytest.fixture
def fake(serve, tmp_path):
    """Serve one of the fakes with the given responses file, and give its address."""

    def start(make_app, text="", **options):
        path = tmp_path / "canned.yaml"
        path.write_text(text)
        return serve(make_app(read_script(path if text else None), **options))

    return start
