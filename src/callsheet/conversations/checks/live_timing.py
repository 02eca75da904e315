"""Judges a time that was measured on a live call, allowing for how late our own frames were."""

from collections.abc import Iterator

from callsheet.model.findings import Finding
from callsheet.model.live import LiveTurn
from callsheet.model.rules import undecided

BUSY_LATENESS = 0.1
BUSY_LOAD = 3.0  # For each core. An agent on this machine can starve while our own frames are on time.
_BUSY_MARGIN = 5  # On a busy machine, the stalls that we saw stand for others that we did not.
_UPSET_BY_STALLS = ("turn-taking", "latency", "hearing", "speech")


def is_busy(live: LiveTurn) -> bool:
    return live.lateness > BUSY_LATENESS or live.load > BUSY_LOAD


def over_limit(seconds: float, limit: float, live: LiveTurn, failure: Finding) -> Iterator[Finding]:
    """`failure` if `seconds` is surely over `limit`, nothing if it is surely not, and else an error."""
    doubt = live.lateness * (_BUSY_MARGIN if is_busy(live) else 1)
    if seconds - doubt > limit:
        yield failure
    elif seconds + doubt > limit:
        yield _too_busy(f"whether {seconds:.2f} s is within {limit:g} s", live, failure.line)


def unless_busy(findings: list[Finding], live: LiveTurn) -> list[Finding]:
    """A stall looks like a slow, deaf or stuttering assistant, and what follows from it proves nothing."""
    if is_busy(live):
        for each in findings:
            is_failure = each.severity == "error" and not each.undecided
            if is_failure and _is_upset_by_stalls(each, live):
                certain = [other for other in findings if other.rule.startswith("forbidden-")]
                return [_too_busy(f"this: {each.message}", live, each.line), *certain]
    return findings


def _is_upset_by_stalls(finding: Finding, live: LiveTurn) -> bool:
    rests_on_our_transcript = not live.has_own_text and finding.layer in ("reply", "dialogue")
    return (
        finding.layer in _UPSET_BY_STALLS
        or finding.rule == "empty-turn"
        or (rests_on_our_transcript and not finding.rule.startswith("forbidden-"))
    )


def _too_busy(what: str, live: LiveTurn, line: int | None) -> Finding:
    state = f"our frames were up to {live.lateness * 1000:.0f} ms late, at a load of {live.load:g} a core"
    hint = "run fewer calls at once with -j, or use a quieter machine"
    return undecided(
        "machine-busy", f"this machine was too busy ({state}) to judge {what}", line=line, hint=hint
    )
