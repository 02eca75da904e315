"""Puts times, rates and names into the words that every report uses."""

import math

import msgspec

from callsheet.model.findings import Finding
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.statistics import Lead, Rate
from callsheet.support.secrets import scrubbed


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def percent(value: float) -> str:
    """One failure in ten thousand must not read as 100%."""
    return "99.9%" if 99.9 < value < 100 else f"{value:.1f}%"


def as_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(scrubbed(value), enc_hook=str), indent=0).decode()


def with_interval(rate: Rate | None) -> str:
    return (
        f"{percent(rate.value)} (95% interval {math.floor(rate.low)}–{math.ceil(rate.high)})" if rate else "-"
    )


def title_of(run: Run, result: Result) -> str:
    key = result.key
    side = ", ".join(filter(None, [key.target if len(run.provenance.targets) > 1 else "", key.condition]))
    return f"{key.id} ({side})" if side else key.id


def side_name(run: Run, target: str, condition: str) -> str:
    """The target is named only where there are several."""
    return ", ".join(filter(None, [target if len(run.provenance.targets) > 1 else "", condition])) or target


def place_of(result: Result, finding: Finding | None) -> str:
    file = (finding and finding.file) or result.key.suite
    return f"{file}:{finding.line}" if finding and finding.line else file


def lead_in_words(lead: Lead) -> str:
    evidence = (
        f"better on {lead.test.better:,} cases, worse on {lead.test.worse:,}; p = {lead.test.p_value:.2g}"
    )
    if lead.is_beyond_noise:
        return f"{lead.best} is ahead of {lead.runner_up} beyond noise ({evidence})."
    if lead.test.has_too_few:
        return f"{lead.best} and {lead.runner_up} differ on too few cases to tell ({evidence})."
    return f"{lead.best} and {lead.runner_up} are within noise of each other ({evidence})."
