"""Puts times, rates and names into the words that every report uses."""

import math

import msgspec

from callsheet.model.findings import Finding
from callsheet.model.results import Result, Run
from callsheet.runs.analysis.statistics import Lead, PassK, Rate
from callsheet.runs.analysis.usage import Usage
from callsheet.support.secrets import scrubbed
from callsheet.support.text import counted

TOKEN_LABELS = {"assistant": "Tokens", "user": "Simulated user's tokens", "judge": "Judge's tokens"}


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


def pass_k_in_words(figure: PassK) -> str:
    chance = f"the chance that a case passes {figure.k} times in a row"
    return f"pass^{figure.k}, {chance}: {with_interval(figure.rate)}, over {counted(figure.cases, 'case')}"


def usage_in_words(usage: Usage) -> str:
    if not usage.is_reported:
        return "not reported"
    counts = (("in", usage.input_tokens), ("out", usage.output_tokens))
    words = ", ".join(f"{count:,} {way}" for way, count in counts if count is not None)
    if usage.unreported:
        words = f"at least {words} (not reported for {counted(usage.unreported, 'response')})"
    if usage.cost is not None:
        words += f"; cost {'at least ' * _is_cost_partial(usage)}{_amount(usage.cost)}"
        words += f" (no price for {counted(usage.unpriced, 'token')})" * bool(usage.unpriced)
    return words


def usage_lines(usage: dict[str, Usage]) -> list[str]:
    return [f"{TOKEN_LABELS[role]}: {usage_in_words(each)}" for role, each in usage.items()]


def usage_cells(by_role: dict[str, Usage], *, with_cost: bool) -> list[str]:
    """The assistant's tokens in and out, and their cost, for a table."""
    usage = by_role.get("assistant", Usage())
    counts = (usage.input_tokens, usage.output_tokens)
    cells = ["-" if count is None else f"{'≥ ' * bool(usage.unreported)}{count:,}" for count in counts]
    cost = "-" if usage.cost is None else f"{'≥ ' * _is_cost_partial(usage)}{_amount(usage.cost)}"
    return [*cells, cost] if with_cost else cells


def _is_cost_partial(usage: Usage) -> bool:
    return bool(usage.unreported or usage.unpriced)


def _amount(cost: float) -> str:
    """With three digits that count, so that a cheap run does not read as free."""
    return f"{cost:,.{max(2, 2 - math.floor(math.log10(cost))) if cost > 0 else 2}f}"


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


def not_judged_in_words(errors: int, not_run: int) -> str:
    """Empty where every case was judged."""
    parts = {counted(errors, "error"): errors, f"{counted(not_run, 'case')} not run": not_run}
    return " and ".join(words for words, count in parts.items() if count)


def lead_in_words(lead: Lead) -> str:
    best, other, test = lead.best, lead.runner_up, lead.test
    if not lead.compared:
        return f"No case was judged on both {best} and {other}, so they cannot be compared."
    if lead.compared < lead.planned:
        basis = f"Only {lead.compared:,} of {lead.planned:,} cases were judged on both. On those"
    else:
        basis = f"Over {counted(lead.compared, 'case')}"
    if not (test.better or test.worse):
        return f"{basis}, {best} and {other} did equally well."
    if lead.is_beyond_noise:
        finding = f"{best} is ahead of {other} beyond noise"
    elif test.has_too_few:
        finding = f"{best} and {other} differ on too few cases to tell"
    else:
        finding = f"{best} and {other} are within noise of each other"
    evidence = f"better on {counted(test.better, 'case')}, worse on {test.worse:,}; p = {test.p_value:.2g}"
    return f"{basis}, {finding} ({evidence})."
