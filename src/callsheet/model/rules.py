"""The layer that each rule of a conversation blames."""

from typing import Any

from callsheet.model.findings import Finding, Layer

NO_CALL = "no call"  # Stands for a tool's name in findings and in the confusion matrix.
SLOW_SECONDS = 5.0  # A turn that takes longer gets the warning `slow`.

_RULES: dict[Layer, str] = {
    "transport": "unreachable refused http-status timeout cut-stream bad-response crashed cut-response",
    "hearing": "misheard nothing-heard words-from-silence stt-failed",
    "turn-taking": "did-not-stop stopped-talking talked-over old-speech dead-air did-not-speak broke-silence "
    "never-stopped hung-up did-not-hang-up",
    "routing": "wrong-tool missing-call unexpected-call extra-call forbidden-call call-order call-too-soon "
    "tool-not-offered call-in-text",
    "arguments": "malformed-arguments missing-argument wrong-argument extra-argument schema-violation "
    "rejected-call",
    "execution": "tool-raised tool-failed wrong-result tool-server not-handled too-many-rounds wrong-state "
    "did-not-raise not-answered repeated-call",
    "dialogue": "no-question wrong-question unexpected-question lost-context asked-again too-many-turns",
    "reply": "empty-turn no-reply wrong-reply forbidden-words not-silent leaked-reasoning cut-reply judge "
    "prompt-filtered unknown-ending",
    "speech": "silent-reply garbled-reply unclear-reply clipped-reply unspeakable-reply cannot-listen "
    "tts-failed",
    "latency": "slow over-budget over-token-budget tokens-unknown",
    "contract": "unexpected-pass flaky system-ignored",
    "harness": "unusable-check calls-hidden state-unknown stale-replay hook-failed judge-failed slow-pattern "
    "time-unknown loop-replaced system-limit too-large silent-utterance machine-busy "
    "nothing-interrupted caller-failed user-stuck user-guessed",
}
LAYERS: dict[str, Layer] = {rule: layer for layer, rules in _RULES.items() for rule in rules.split()}


def failure(rule: str, message: str, **details: Any) -> Finding:
    """A trouble in `harness` is ours, so it is always undecided and never fails the assistant."""
    if LAYERS[rule] == "harness":
        details["undecided"] = True
    return Finding(rule=rule, severity="error", layer=LAYERS[rule], message=message, **details)


def undecided(rule: str, message: str, **details: Any) -> Finding:
    return failure(rule, message, undecided=True, **details)


def warning(rule: str, message: str, **details: Any) -> Finding:
    return Finding(rule=rule, severity="warning", layer=LAYERS[rule], message=message, **details)
