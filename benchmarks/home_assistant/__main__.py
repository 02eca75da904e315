"""Run the published Assist sentences through `callsheet run`, against the real Home Assistant.

    python -m benchmarks.home_assistant [--spoken 30] [--only HassTurnOn]

Every sentence runs as text without --act and with it. Some, evenly spread, also run through --full.
"""

import argparse
import io
import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path

from benchmarks.home_assistant.corpus import Group, read_groups
from benchmarks.home_assistant.instance import call_service, furnished, read_states
from benchmarks.servers.home_assistant import VERSION, Instance
from callsheet.cli import main as callsheet
from callsheet.model.results import ConversationDetail, Result
from callsheet.runs.store.results_file import read_results

SENTENCES = Path(__file__).resolve().parents[3] / "shared" / "data" / "ha-intents" / "en"
# These devices report at once, or never: there is no point in waiting for them.
CONFIG = '[targets.home]\nkind = "home-assistant"\nurl = "{url}"\nsettle = 0.2\n'
NOT_DEVICES = ("conversation.", "scene.", "todo.")  # Their states record what happened.
MODES = {"text": [], "text, --act": ["--act"], "spoken, --act": ["--act", "--full"]}


def spread(groups: list[Group], count: int) -> list[Group]:
    """`count` single sentences at even steps through the corpus."""
    singles = [replace(group, sentences=[sentence]) for group in groups for sentence in group.sentences]
    count = min(count, len(singles))
    return [singles[index * len(singles) // count] for index in range(count)]


def run_group(instance: Instance, group: Group, flags: list[str]) -> tuple[tuple[Result, ...], list[str]]:
    """The results, and the devices that are not as they were."""
    call_service(instance.url, instance.token, "benchmark.furnish", home=group.home)
    Path("suite.json").write_text(json.dumps(group.suite()))
    before = read_states(instance.url, instance.token)
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        code = callsheet(["run", "suite.json", "--target", "home", "-j", "1", "-o", "results.json", *flags])
    if code not in (0, 1, 3):
        sys.exit(f"callsheet exited with {code} on {group.name}:\n{printed.getvalue()}")
    after = read_states(instance.url, instance.token)
    changed = [key for key in before if before[key] != after.get(key) and not key.startswith(NOT_DEVICES)]
    return read_results(Path("results.json")).results, changed


def disagreement(group: Group, result: Result) -> str:
    assert isinstance(result.detail, ConversationDetail)
    said = f'"{result.detail.case.turns[0].utterance}"'
    if (shown := result.detail.shown) and shown.transcript.turns and shown.transcript.turns[0].hearing:
        said += f', heard as "{shown.transcript.turns[0].hearing.heard}"'
    why = f"{result.blamed.layer}: {result.blamed.message}" if result.blamed else result.skip_reason
    return f"{group.name} {said}: {result.outcome}, {why}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--spoken", type=int, default=30, help="how many sentences run through --full")
    parser.add_argument("--only", default="", help="the groups whose names hold this text")
    parser.add_argument("--mode", choices=MODES, action="append", help="default: all")
    options = parser.parse_args()
    groups = [group for group in read_groups(SENTENCES) if options.only in group.name]
    if not groups:
        sys.exit(f"no such sentences under {SENTENCES}")
    rows, disagreements = [], []
    with (
        furnished({}, "shopping_list:\n") as instance,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
    ):
        os.environ |= {"HASS_URL": instance.url, "HASS_TOKEN": instance.token}
        Path("callsheet.toml").write_text(CONFIG.format(url=instance.url))
        for mode in options.mode or MODES:
            outcomes: Counter[str] = Counter()
            left_changed = 0
            for group in spread(groups, options.spoken) if "--full" in MODES[mode] else groups:
                results, changed = run_group(instance, group, MODES[mode])
                left_changed += len(changed)
                disagreements += [f"- {mode}: {group.name} left {key} changed" for key in changed]
                for result in results:
                    outcomes[result.outcome] += 1
                    if result.outcome != "pass":
                        disagreements.append(f"- {mode}: {disagreement(group, result)}")
            counts = [outcomes.total(), *(outcomes[outcome] for outcome in ("pass", "fail", "error", "skip"))]
            rows.append(f"| {mode} | {' | '.join(map(str, counts))} | {left_changed} |")
    print(f"Home Assistant {VERSION}\n")
    print("| Mode | Sentences | Pass | Fail | Error | Skip | Not put back |", "|---" * 7 + "|", sep="\n")
    print(*rows, "", *disagreements, sep="\n")


if __name__ == "__main__":
    main()
