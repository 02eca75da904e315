import subprocess
import sys

import pytest

from callsheet.model.errors import UsageError
from callsheet.support.config import load_config


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('[run]\ntarget =\u00a0"sample"\n', "no-break space"),
        ('[run]\rtarget = "sample"\r', "line ending"),
        ("```toml\n[run]\n```\n", "Markdown fence"),
        ("[run]\r\ntarget = “sample”\r\n", "straight quotes"),
    ],
)
def test_a_pasted_config_is_refused_with_its_cause(tmp_path, source, cause):
    (tmp_path / "callsheet.toml").write_bytes(source.encode())
    with pytest.raises(UsageError) as caught:
        load_config(tmp_path)
    assert cause in caught.value.hint


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
@pytest.mark.parametrize(
    ("name", "cause"), [("huge.json", "not enough memory"), ("/dev/stdin", "format_version")]
)
def test_results_under_a_cap_on_memory(tmp_path, name, cause):
    with (tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(1_500_000_000)
    program = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9));"
        f"from callsheet.cli import main; sys.exit(main(['report', '{name}']))"
    )
    finished = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, input="{}", capture_output=True, text=True, check=False
    )
    assert finished.returncode == 2
    assert cause in finished.stderr
