"""examples/support is green in whatever order it asks, and red in the right layer once it is broken."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.conversations.targets.frameworks.examples import EXAMPLES


def run_copy(tmp_path, *flags, edit=None):
    folder = shutil.copytree(EXAMPLES / "support", tmp_path / "support")
    if edit:
        name, old, new = edit
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
    command = [sys.executable, "-m", "callsheet", "run", "-o", "out.json", *flags]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert finished.returncode in (0, 1), finished.stdout + finished.stderr
    return json.loads((folder / "out.json").read_text())["test_results"]


def test_it_passes_in_any_order_and_no_case_passes_an_idle_agent(tmp_path, cli):
    results = run_copy(tmp_path, "--repeat", "3")
    assert [each["outcome"] for each in results] == ["pass"] * 3
    assert cli("audit", tmp_path / "support/out.json", "--min-caught", 100).code == 0


AGENT, SHOP = "support_agent.py", "support_shop.py"


@pytest.mark.parametrize(
    ("edit", "case", "layer"),
    [
        ((AGENT, 'to=known["to"]', 'to="store credit"'), "refund-damaged", "execution"),
        ((SHOP, '["status"] = "cancelled"', '["total"] = 0'), "cancel-open-order", "execution"),
        (
            (AGENT, '"cancel_order", order=order', '"cancel_order", order="1001"'),
            "cancel-open-order",
            "arguments",
        ),
        (
            (AGENT, '"find_order", order=order, email=known["email"]', '"cancel_order", order=order'),
            "cancel-open-order",
            "routing",
        ),
        ((AGENT, "for each in messages if", "for each in messages[-1:] if"), "refund-damaged", "dialogue"),
        ((AGENT, "Sorry, I could not do that", "Done"), "someone-elses-order", "reply"),
    ],
)
def test_a_broken_agent_fails_in_its_layer(tmp_path, edit, case, layer):
    (result,) = run_copy(tmp_path, "-k", case, "--timeout", "3", edit=edit)
    assert (result["outcome"], result["layer"]) == ("fail", layer), result["failure_reason"]
