"""Serve the agent on loopback, with the sample assistant as its model, and phone it. Flags are passed on.

python examples/pipecat/run.py --target phone
python examples/pipecat/run.py --fault mute
"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from callsheet.cli import main
from callsheet.support.sample_process import sample_process

FOLDER = Path(__file__).resolve().parent
FAULTS = ("deaf", "mute", "no-barge-in", "no-greeting", "slow-hearing")


@contextmanager
def serving(*flags: str) -> Iterator[str]:
    """Gives the agent's HOST:PORT."""
    with sample_process() as model:
        os.environ.setdefault("LLM_URL", f"{model}/v1")
        os.environ["PYTHONPATH"] = str(FOLDER)
        with sample_process(*flags, module="server") as agent:
            yield agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--fault", choices=FAULTS)
    own, passed_on = parser.parse_known_args()
    os.chdir(FOLDER)
    with serving(*(["--fault", own.fault] if own.fault else [])) as address:
        os.environ["AGENT"] = address
        sys.exit(main(["run", *passed_on]))
