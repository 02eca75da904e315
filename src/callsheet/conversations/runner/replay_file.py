"""Reads the results file of `--replay`, and builds a new run from its transcripts."""

from pathlib import Path

from msgspec.structs import replace

from callsheet.conversations.runner.options import RunOptions
from callsheet.conversations.runner.plan import make_plan
from callsheet.conversations.runner.replay import replay
from callsheet.conversations.runner.request import Loaded, Request
from callsheet.conversations.voice.options import SpeechOptions
from callsheet.model.errors import Location, NothingSelectedError, UsageError
from callsheet.model.results import Provenance, Run
from callsheet.runs.store.results_file import read_results


def replay_file(path: Path, request: Request, loaded: Loaded, rerun: tuple[str, ...]) -> Run:
    saved, given = read_results(path), request.options.policy
    # What the saved run demanded still holds, or a replay would turn its failures green.
    policy = replace(
        given, budget=given.budget or saved.policy.budget, strict=given.strict or saved.policy.strict
    )
    if saved.kind != "run":
        raise UsageError(
            f"these are the results of `{saved.kind}`, not of a suite", where=Location(str(path))
        )
    if request.options.repeat:
        raise UsageError("--repeat means nothing with --replay", hint="every saved attempt is judged")
    speech = request.options.speech
    if speech.full and not saved.provenance.spoken:
        message = "these are the results of a text run, so --full has no speech to judge"
        raise UsageError(message, where=Location(str(path)), hint="run with --full, without --replay")
    if speech.save_audio:
        raise UsageError("--replay makes no audio for --save-audio to keep")
    keys = [*(result.key for result in saved.results), *saved.pending]
    sides = list(dict.fromkeys((key.target, key.condition) for key in keys))
    if not sides:
        raise NothingSelectedError("the saved run holds no cases", where=Location(str(path)))
    options = RunOptions(speech=SpeechOptions(full=saved.provenance.spoken), policy=policy)
    plan = make_plan(loaded.chosen, [], options, request.selection.shard)
    kept = [f"--budget {policy.budget:g}"] if policy.budget and not given.budget else []
    kept += ["--strict"] if policy.strict and not given.strict else []
    under = f", under its {' and '.join(kept)}" if kept else ""
    note = f"Judged again from {path}{under}; nothing was sent."
    provenance = replace(
        saved.provenance,
        started=Provenance().started,
        seconds=None,
        rerun=rerun,
        shard=plan.shard,
        plan_hash=plan.hash,
        notes=(note,),
    )
    return Run(
        kind="run",
        results=tuple(replay(plan.cases, saved, sides, policy.budget)),
        policy=policy,
        provenance=provenance,
    )
