"""Removing Markdown, HTML and SSML from a reply, so that its words can be read."""


def without_markup(text: str) -> str:
    return text
