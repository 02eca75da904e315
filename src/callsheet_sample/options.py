"""The flags that choose and break the brain, for every server of the sample that has one."""

import argparse
import math
import os
import re
from collections.abc import Mapping

from callsheet_sample.conversation import Brain
from callsheet_sample.faults import FAULTS, Fault, with_fault
from callsheet_sample.grammar import grammar_brain
from callsheet_sample.llm import LlmBrain


def add_brain_arguments(parser: argparse.ArgumentParser, faults: Mapping[str, Fault] = FAULTS) -> None:
    """Add `--fault`, `--llm`, `--llm-model` and `--delay`. For more faults pass `FAULTS | yours`."""
    summaries = "; ".join(f"{name} {fault.summary}" for name, fault in faults.items())
    parser.add_argument(
        "--fault",
        choices=list(faults),
        metavar="NAME",
        help=f"break one thing: {summaries}".replace("%", "%%"),
    )
    parser.add_argument("--llm", type=_url, metavar="URL", help="route with this OpenAI-compatible server")
    parser.add_argument("--llm-model", default="default", metavar="M", help="the model to ask it for")
    parser.add_argument("--delay", type=_seconds, metavar="S", help="wait this long before each turn")


def brain_from(arguments: argparse.Namespace, faults: Mapping[str, Fault] = FAULTS) -> Brain:
    brain: Brain = grammar_brain
    if arguments.llm:
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        brain = LlmBrain(
            arguments.llm, arguments.llm_model, {"Authorization": f"Bearer {key}"} if key else {}
        )
    return with_fault(brain, faults.get(arguments.fault), arguments.delay)


def _url(text: str) -> str:
    if not re.match(r"https?://[^/\s]", text):
        raise argparse.ArgumentTypeError("give an address such as http://127.0.0.1:8080/v1")
    return text


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds, 0 or more")
    return seconds
