"""Decides what `--resume` takes over from the journal of an earlier run."""

from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from callsheet.model.errors import UsageError
from callsheet.model.results import Key, Provenance, Result
from callsheet.runs.store.journal import Journal, Recorded
from callsheet.support.text import counted

_WORST_LAST = ("pass", "skip", "error", "fail")


class RenamedPlan(Struct, frozen=True):
    """The plan that is being resumed, as an earlier release knew it."""

    hash: str
    targets: Mapping[str, str]  # Today's name for each of its names.

    def applied_to(self, recorded: Recorded, plan_hash: str) -> Recorded:
        if recorded.plan != self.hash:
            return recorded
        results = [
            replace(each, key=replace(each.key, target=self.targets[each.key.target]))
            for each in recorded.results
            if each.key.target in self.targets
        ]
        return Recorded(plan_hash, recorded.run_id, recorded.provenance, results)


def resumption(
    journal: Journal,
    plan_hash: str,
    planned: Collection[Key],
    provenance: Provenance,
    renamed: RenamedPlan | None = None,
) -> tuple[list[Result], Provenance]:
    """The results to keep, and `provenance` with their date. Where runs overlapped, the worse counts."""
    if not (earlier := journal.earlier()):
        hint = "give the same -o as before, or leave out --resume"
        raise UsageError("there is no run to resume", hint=hint)
    if renamed:
        earlier = [renamed.applied_to(each, plan_hash) for each in earlier]
    if not (fitting := [each for each in earlier if each.plan == plan_hash]):
        message = "cannot resume: the plan has changed (its cases, filters, targets or flags)"
        raise UsageError(message, hint="leave out --resume to start again")
    results = (result for each in fitting for result in each.results)
    worst = {result.key: result for result in sorted(results, key=lambda e: _WORST_LAST.index(e.outcome))}
    kept = [result for result in worst.values() if result.outcome != "error"]
    if not kept:
        return [], provenance
    old = min((each.provenance for each in fitting), key=lambda each: each.started)
    date = f"{old.started.astimezone():%Y-%m-%d %H:%M:%S}"
    if len(kept) < len(planned):
        note = f"Resumed, with {counted(len(kept), 'result')} kept from the run of {date}."
    else:
        note = f"Nothing ran: these are the results of {date}. Leave out --resume to run them again."
        provenance = replace(provenance, seconds=old.seconds, engines=old.engines)
    return kept, replace(provenance, started=old.started, notes=(*provenance.notes, note))
