"""The first examples of the pages on lanes and the gateway give the output that is shown."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import ROOT, blocks


@pytest.mark.skipif(not shutil.which("curl"), reason="the lane runs curl")
def test_the_first_lane(cli):
    page = ROOT / "docs/reference/lanes.md"
    Path("callsheet.toml").write_text(blocks(page, "toml")[0])
    command, _, shown = blocks(page, "console")[0].partition("\n")
    finished = cli(*command.split()[2:])
    assert (finished.code, re.sub(r"\d+", "N", finished.out)) == (0, re.sub(r"\d+", "N", shown))


def test_the_samples_gateway_prints_the_address_to_probe(cli):
    command = [sys.executable, "-m", "callsheet_sample.gateway", "--port", "0", "--token", "sample-token"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as gateway:
        try:
            gateway.stdout.readline()
            address = gateway.stdout.readline().split()[-1]
            probed = cli(
                "probe", "--url", address, "--token", "sample-token", "--send", "hi", "--assert-turn"
            )
        finally:
            gateway.terminate()
    assert (address.startswith("ws://"), probed.code) == (True, 0), probed.text
