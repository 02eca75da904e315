"""`callsheet demo`, which runs the bundled suites against the sample assistant."""

from dataclasses import replace

from callsheet.conversations import bundled
from callsheet.conversations.commands.run import run_suites
from callsheet.conversations.commands.run_flags import NO_FLAGS, RunFlags
from callsheet.support.flags import command_app

MIN_PASS_RATE = 90

app = command_app(
    "demo",
    "Run the bundled suites against the sample assistant. It takes the flags of `run`, "
    f"with --target sample and --min-pass-rate {MIN_PASS_RATE} as defaults.",
)


@app.default
def demo(*, flags: RunFlags = NO_FLAGS) -> int:
    command = ["demo", *flags.rerun_tokens()]
    lines = f"The demo's suites are in {bundled.DEMO}\n"
    if flags.leniency.min_pass_rate is None:
        lines += (
            f"The sample gets a few phrasings wrong, so this runs with --min-pass-rate {MIN_PASS_RATE}.\n"
        )
    return run_suites(
        bundled.DEMO_SUITES, _with_defaults(flags), command=command, root=bundled.FOLDER, introduction=lines
    )


def _with_defaults(flags: RunFlags) -> RunFlags:
    """A `target` under [run] is left alone: it may be a real home, and these suites are for the sample."""
    if not flags.targets.target and not flags.source.replay:
        flags = replace(flags, targets=replace(flags.targets, target=("sample",)))
    if flags.leniency.min_pass_rate is None:
        flags = replace(flags, leniency=replace(flags.leniency, min_pass_rate=float(MIN_PASS_RATE)))
    return flags
