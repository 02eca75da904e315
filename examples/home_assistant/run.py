"""Start a throwaway Home Assistant on loopback and run suite.yaml on it, with --act. Flags are passed on.

    python examples/home_assistant/run.py

The first use installs Home Assistant (635 MB), which needs micromamba and a C++ compiler.
"""

import os
import sys
from pathlib import Path

import yaml

from callsheet.cli import main

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1]))

from benchmarks.home_assistant.instance import furnished  # noqa: E402

os.chdir(HERE)
with furnished(yaml.safe_load(Path("home.yaml").read_text("utf-8"))) as instance:
    os.environ["HASS_TOKEN"] = instance.token
    sys.exit(
        main(["run", "suite.yaml", "--target", f"home-assistant:{instance.url}", "--act", *sys.argv[1:]])
    )
