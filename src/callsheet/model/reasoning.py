"""Tells a model's leaked reasoning from the words that it meant for the user."""

import re

# An unclosed block runs to the end. Some templates open the block in the prompt, so only its end shows.
_TAG = r"(?:\w+:)?(?:think|thinking|reasoning|thought)"
_REASONING = re.compile(
    rf"<({_TAG})>.*?(?:</\1>|\Z)|\A(?:(?!<{_TAG}>).)*?</{_TAG}>|\[THINK\].*?(?:\[/THINK\]|\Z)"
    r"|<\|channel\|>analysis.*?(?:<\|channel\|>final<\|message\|>|(?=<\|channel\|>commentary)|\Z)",
    re.DOTALL | re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    return (_REASONING.sub("", text) if "<" in text or "[" in text else text).strip()
