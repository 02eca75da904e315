"""Audits a goal case, by judging the conversation that an idle assistant would have had.

Its turns are not mutated: another turn would change what the user says next, and the state at the end.
"""

from msgspec.structs import replace

from callsheet.conversations.audit.outcome import Audit, Survivor
from callsheet.conversations.checks.verdict import judge_transcript
from callsheet.model.case import Case
from callsheet.model.events import Text
from callsheet.model.transcript import Transcript, TurnRecord

IDLE_REPLY = "Thank you for getting in touch. Have a nice day."
_ADVICE = "name a call with `tool`, a change with `state` or `solution`, or what must be said with `says`"


def audit_goal(audit: Audit, case: Case, transcript: Transcript) -> str:
    """Adds to `audit`, or says why the case is left out. `case` is as played."""
    if judge_transcript(case, transcript).outcome != "pass":
        return "did not pass when judged again"
    audit.goal_cases += 1
    unbudgeted = replace(case, token_budget=None)  # Doing nothing is cheap, and reports no tokens.
    idle = judge_transcript(unbudgeted.played_as(case.turns[:1]), _idle_conversation(transcript))
    errors = [each for each in idle.findings if each.severity == "error"]
    if errors and all(each.undecided for each in errors):
        if any(each.rule == "state-unknown" for each in errors):
            audit.set_apart["state"] += 1
        else:
            audit.set_apart["judge" if any(each.judge for each in case.expectations()) else "undecided"] += 1
        return ""
    audit.tried["idle"] += 1
    if not errors:
        survivor = Survivor(
            file=case.suite,
            line=case.line,
            id=case.id,
            turn=0,
            utterance=case.turns[0].utterance or transcript.turns[0].sent,
            mutation="idle",
            change=f'does nothing, and replies "{IDLE_REPLY}"',
            fix=None,
            note=_ADVICE,
        )
        audit.survivors.append(survivor)
    return ""


def _idle_conversation(transcript: Transcript) -> Transcript:
    """No call, no change of state, and a polite reply. The judge's verdicts were about other words."""
    simulation = transcript.simulation
    assert simulation
    return replace(
        transcript,
        turns=(TurnRecord(transcript.turns[0].sent, (Text(IDLE_REPLY),)),),
        simulation=replace(
            simulation, ending="done", guesses=(), verdicts=(), state_after=simulation.state_before
        ),
    )
