"""The manual's pages, and the blocks, files and commands in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
_SAVED_FILE = re.compile(r"Save\s[^`]*?\bas\s`([\w.]+)`.*?^```\w+\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    """The text of each block in one of `languages`, or of every block."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages or not languages]


def save_files(page, module):
    """Write each file that the page tells its reader to save."""
    for name, text in _SAVED_FILE.findall(page.read_text("utf-8")):
        if name.endswith(".py"):
            module(name.removesuffix(".py"), text)
        else:
            Path(name).write_text(text)


def commands(page):
    """The arguments of each `callsheet` command that the page tells its reader to type."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("callsheet ")]
