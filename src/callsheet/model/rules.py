"""The rules that a conversation can break, and the layer that each one blames."""

from typing import Any

from callsheet.model.findings import Finding, Layer

NO_CALL = "no call"  # Stands for a tool's name in findings and in the confusion matrix.
SLOW_SECONDS = 5.0  # A turn that takes longer gets the warning `slow`.

# Each rule with its meaning, which `make docs` copies to docs/reference/findings.md.
RULES: dict[Layer, dict[str, str]] = {
    "transport": {
        "unreachable": "No connection could be made to the target.",
        "refused": "The target refused the credentials or the request.",
        "http-status": "The target answered with an HTTP error.",
        "timeout": "The turn did not finish within `--timeout`.",
        "cut-stream": "The connection ended before the response was complete.",
        "bad-response": "The response did not follow the target's protocol.",
        "crashed": "The assistant raised an exception, or reported a failure of its own.",
        "cut-response": "The response was cut off, as by a token limit, before it could be judged.",
    },
    "hearing": {
        "misheard": "The user's speech was transcribed wrongly, and that explains the failure.",
        "nothing-heard": "No words were recognised in the user's speech.",
        "words-from-silence": "The speech recogniser made up words for a silent recording.",
        "stt-failed": "The speech-to-text engine was down or gave an error.",
    },
    "turn-taking": {
        "did-not-stop": "The assistant talked on for too long after the caller interrupted.",
        "stopped-talking": 'The assistant stopped for, or answered, a sound such as "mm-hm".',
        "talked-over": "The assistant began to talk before the caller had finished.",
        "old-speech": "The assistant went back to the words of a reply that had been interrupted.",
        "dead-air": "The assistant left a long silence in the middle of its reply.",
        "did-not-speak": "The assistant did not begin to speak in time during a `wait` turn.",
        "broke-silence": "The assistant spoke during a `wait` turn that has `silent: true`.",
        "never-stopped": "The assistant was still talking when the turn's time ran out.",
        "hung-up": "The assistant hung up when the call should have gone on.",
        "did-not-hang-up": "The assistant left the line open despite `hangs_up: true`.",
    },
    "routing": {
        "wrong-tool": "The assistant called another tool than the expected one.",
        "missing-call": "The assistant did not make an expected tool call.",
        "unexpected-call": "A tool was called despite `tool: null`. With no `tool` key, it only warns.",
        "extra-call": "The assistant made a further tool call beside the expected ones.",
        "forbidden-call": "The assistant made a tool call that `never` forbids.",
        "call-order": "The tool calls came in the wrong order despite `ordered: true`.",
        "call-too-soon": "A tool was called before the tool that `only_after` names had succeeded.",
        "tool-not-offered": "The assistant called a tool that the suite did not offer.",
        "call-in-text": "The assistant wrote a tool call into its reply instead of making it.",
    },
    "arguments": {
        "malformed-arguments": "The arguments of a tool call are not a JSON object.",
        "missing-argument": "An argument named under `args` was left out.",
        "wrong-argument": "An argument does not meet its matcher.",
        "extra-argument": "An argument that is not under `args` was given despite `extra_args: false`.",
        "schema-violation": "A warning that the arguments break the tool's JSON Schema.",
        "rejected-call": "The model's provider rejected the tool call that the model wrote.",
    },
    "execution": {
        "tool-raised": "A real tool raised an error that the case did not expect.",
        "tool-failed": "A warning that a real tool returned an error as its result.",
        "wrong-result": "What a real tool returned does not meet `returns`.",
        "tool-server": "A tool's server could not be used, or a tool used up the turn's time.",
        "not-handled": "The assistant reported that it could not carry out the request.",
        "too-many-rounds": "The assistant was still calling tools at `max_rounds`, or at its own limit.",
        "wrong-state": "The state after the turn does not meet `state`, `extra_changes` or `solution`.",
        "did-not-raise": "A real tool succeeded although the call has `raises`.",
        "not-answered": "The case scripts or checks a tool's result that Callsheet could not give or see.",
        "repeated-call": "A tool ran a second time after the caller interrupted.",
    },
    "dialogue": {
        "no-question": "The assistant did not ask the question that `asks` expects, or acted first.",
        "wrong-question": "The assistant's question does not meet the matcher under `asks`.",
        "unexpected-question": "The assistant asked a question despite `asks: false`.",
        "lost-context": "An argument lacks a value that only an earlier turn's tools had seen.",
        "asked-again": "The assistant kept asking for something that the simulated user had told it.",
        "too-many-turns": "The assistant was still asking questions after `max_turns`.",
    },
    "reply": {
        "empty-turn": "The assistant said nothing in a turn that needed a reply or a tool call.",
        "no-reply": "A warning that the turn ended without a word to the user.",
        "wrong-reply": "The assistant's words do not meet `reply` or `says`.",
        "forbidden-words": "The assistant said something that `never_says` forbids.",
        "not-silent": "The assistant said something despite `silent: true`.",
        "leaked-reasoning": "A warning that the model's reasoning was left in the reply.",
        "cut-reply": "A warning that a token limit or a filter cut the reply short.",
        "judge": "The judging model decided that a criterion under `judge` was not met.",
        "prompt-filtered": "The provider's content filter refused the prompt.",
        "unknown-ending": "A warning that the response ended for a reason that Callsheet does not know.",
    },
    "speech": {
        "silent-reply": "The spoken reply has no sound in it.",
        "garbled-reply": "The spoken reply does not say its text, or has no words that can be made out.",
        "unclear-reply": "A warning that some words of the spoken reply were heard as other words.",
        "clipped-reply": "A warning that the spoken reply is so loud that it distorts.",
        "unspeakable-reply": "A warning that the reply holds something unfit to be read aloud.",
        "cannot-listen": "A warning that Callsheet could not transcribe the spoken reply to check it.",
        "tts-failed": "The text-to-speech engine was down, or gave no usable audio.",
    },
    "latency": {
        "slow": "A warning that the turn took more than 5 seconds.",
        "over-budget": "The turn took longer than `within` or `--budget` allows.",
        "over-token-budget": "The conversation used more tokens than `token_budget` allows.",
        "tokens-unknown": "The case has a `token_budget`, but the target reported no tokens.",
    },
    "contract": {
        "unexpected-pass": "A case that is marked `xfail` passed.",
        "flaky": "A warning that only some of the case's attempts passed.",
        "system-ignored": "A warning that `system` was not sent, because the target takes no system prompt.",
    },
    "harness": {
        "unusable-check": "A check cannot be used as written, for example because it could never fail.",
        "calls-hidden": "The case checks tool calls, but the response does not show them.",
        "state-unknown": "The state that the case checks could not be read.",
        "stale-replay": "The conversation saved for `--replay` does not fit the case as it is now.",
        "hook-failed": "One of the suite's hooks raised an error or returned something unusable.",
        "judge-failed": "The judging model gave no verdict.",
        "slow-pattern": "A regular expression in the suite took too long to run.",
        "time-unknown": "Another case blocked the event loop, so this turn's time is not known.",
        "loop-replaced": "The case needs an object from an event loop that another case left blocked.",
        "system-limit": "Callsheet reached the system's limit on open files or threads.",
        "too-large": "A response or a live call was over one of Callsheet's size limits.",
        "silent-utterance": "The recording of the user's words is silent or cannot be read.",
        "machine-busy": "This machine was too busy to judge a time on a live call.",
        "nothing-interrupted": "The reply ended before the caller could interrupt it.",
        "caller-failed": "Callsheet's own speech engines failed during a live call.",
        "user-stuck": "The simulated user could not answer the assistant's question.",
        "user-guessed": "A check failed after an answer that the simulated user had only guessed.",
    },
}
LAYERS: dict[str, Layer] = {rule: layer for layer, rules in RULES.items() for rule in rules}


def failure(rule: str, message: str, **details: Any) -> Finding:
    """A trouble in `harness` is ours, so it is always undecided and never fails the assistant."""
    if LAYERS[rule] == "harness":
        details["undecided"] = True
    return Finding(rule=rule, severity="error", layer=LAYERS[rule], message=message, **details)


def undecided(rule: str, message: str, **details: Any) -> Finding:
    return failure(rule, message, undecided=True, **details)


def warning(rule: str, message: str, **details: Any) -> Finding:
    return Finding(rule=rule, severity="warning", layer=LAYERS[rule], message=message, **details)
