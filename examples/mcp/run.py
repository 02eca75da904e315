"""Run the suite on the sample assistant, with tools from server.py. Flags are passed on.

pip install ".[mcp]"
python examples/mcp/run.py
"""

import os
import sys
from pathlib import Path

from callsheet.cli import main

os.chdir(Path(__file__).parent)
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])  # For `python`.
sys.exit(main(["run", "suite.yaml", "--target", "sample", *sys.argv[1:]]))
