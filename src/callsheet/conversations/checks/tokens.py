"""Holds a conversation to its `token_budget`."""

from collections.abc import Sequence

from callsheet.model.findings import Finding
from callsheet.model.rules import failure, undecided
from callsheet.model.transcript import TurnRecord
from callsheet.runs.analysis.usage import Usage
from callsheet.support.text import counted


def check_tokens(budget: int, turns: Sequence[TurnRecord], *, is_over: bool) -> list[Finding]:
    """Missing counts are told only once the conversation `is_over`, so that later turns are still judged."""
    used = Usage()
    used.add_turns(turns)
    if used.tokens > budget:
        amount = f"{'at least ' * bool(used.unreported)}{used.tokens:,}"
        message = f"the assistant used {amount} tokens, over the budget of {budget:,}"
        return [failure("over-token-budget", message)]
    if is_over and (used.unreported or not used.is_reported):
        who = counted(used.unreported, "response") if used.is_reported else "this target"
        return [undecided("tokens-unknown", f"it has a `token_budget`, and {who} reported no tokens")]
    return []
