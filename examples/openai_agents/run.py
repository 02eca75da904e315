"""Run the suite on the agent, with the sample assistant as its model. Flags are passed on.

pip install openai-agents
python examples/openai_agents/run.py
"""

import os
import sys
from pathlib import Path

from callsheet.cli import main
from callsheet.support.sample_process import sample_process

os.chdir(Path(__file__).parent)
with sample_process() as url:
    os.environ |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none"}
    sys.exit(main(["run", *sys.argv[1:]]))
