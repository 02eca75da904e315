import subprocess
import sys

import pytest

from callsheet import plugins
from tests.docs.pages import ROOT


def test_every_public_name_loads_and_is_in_the_manual():
    page = (ROOT / "docs/reference/plugins.md").read_text()
    assert [name for name in plugins.__all__ if not hasattr(plugins, name) or f"`{name}`" not in page] == []
    assert not hasattr(plugins, "Targt")


@pytest.mark.parametrize("name", ["Settings", "Capabilities", "ConversationSetup", "ServerSentEvent"])
def test_every_field_is_explained(name):
    struct = getattr(plugins, name)
    assert [field for field in struct.__struct_fields__ if f" {field}: " not in struct.__doc__] == []


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import callsheet.plugins", "msgspec"),
        ("from callsheet.plugins import Config, Stop, Target, UsageError", "aiohttp"),
        ("import callsheet.conversations.targets.registry", "aiohttp"),
        ("import callsheet.pytest_plugin", "callsheet.plugins"),
        ("from callsheet.cli import main; main(['--help'])", "callsheet.plugins"),
    ],
)
def test_nothing_is_imported_before_it_is_needed(code, unwanted):
    script = f"{code}\nimport sys\nprint(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "callsheet" in imported
    assert unwanted not in imported
