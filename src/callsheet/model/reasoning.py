"""Tells a model's leaked reasoning from the words that it meant for the user."""

import re

# An unclosed block runs to the end. Some templates open the block in the prompt, so only its end shows.
_TAG = r"(?:\w++:)?(?:think|thinking|reasoning|thought|scratchpad)"
_IN_MARKUP = re.compile(
    rf"<({_TAG})>.*?(?:</\1>|\Z)|\A(?:(?!<{_TAG}>).)*?</{_TAG}>|\[THINK\].*?(?:\[/THINK\]|\Z)"
    r"|◁think▷.*?(?:◁/think▷|\Z)"
    r"|<\|(?:begin_of_thought|start_thinking)\|>.*?(?:<\|(?:end_of_thought|end_thinking)\|>|\Z)"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis.*?"
    r"(?:<\|channel\|>final<\|message\|>|(?=<\|channel\|>commentary)|\Z)|<\|return\|>",
    re.DOTALL | re.IGNORECASE,
)
# gpt-oss's channels, from a server that dropped their tokens. A call, in `commentary`, is not reasoning.
_FINAL = r"assistantfinal(?![a-z])"
_IN_BARE_CHANNELS = re.compile(
    r"\A\s*+(?:assistant)?analysis.*?(?:assistantfinal|(?=assistantcommentary))"
    rf"|\A(?:(?!assistantcommentary).)*?{_FINAL}"
    r"|\A\s*+(?:assistant)?analysis(?:The|We|User|I|Need|They)\b.*",
    re.DOTALL,
)
# ReAct's labels. A thought alone could be a reply, so an action or an answer must follow it.
_IN_LABELS = re.compile(
    r"\A[\s*]*+Thought\**+:.*?^\**+(?:Final Answer\**+:\**+|(?=Action\**+:))", re.DOTALL | re.MULTILINE
)


def without_reasoning(text: str) -> str:
    if "<" in text or "[" in text or "◁" in text:
        text = _IN_MARKUP.sub("", text)
    if "analysis" in text or "assistantfinal" in text:
        text = _IN_BARE_CHANNELS.sub("", text, count=1)
    if thought := _IN_LABELS.match(text):
        text = text[thought.end() :]
    return text.strip()
