"""Writing a suite as readable YAML, for the commands that draft one."""

import io
import math
import re
from typing import Any

import yaml

from callsheet.support.documents.scalars import plain_scalar

# Line breaks that only an escape keeps, and the controls that would reorder what a reviewer reads.
_NEEDS_ESCAPE = re.compile("[\x85\u2028-\u202e\u2066-\u2069]")
_INLINE_WIDTH = 70
_ALWAYS_BLOCKS = ("cases", "turns", "calls", "either", "history")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML quotes what YAML 1.1 would misread. This adds what 1.2 would, such as 1e3.
        try:
            style = None if isinstance(plain_scalar(data), str) else '"'
        except ValueError:
            style = '"'
        if _NEEDS_ESCAPE.search(data):
            style = '"'
        elif "\n" in data:  # A block that ends in blank lines would also take the one between cases.
            style = "|" if data.strip() and not data.endswith("\n\n") else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def suite_text(document: dict[str, Any]) -> str:
    """Readable YAML that loads back to the same values. Nothing is added, so give it `format_version`."""
    blocks = []
    for key, value in document.items():
        if key == "cases" and isinstance(value, list) and value:
            cases = (_dumped({key: [case]}).removeprefix("cases:\n") for case in value)
            blocks.append("cases:\n" + "\n".join(cases))
        else:
            blocks.append(_dumped({key: value}))
    return "".join(blocks) or "{}\n"


def _dumped(entry: dict[str, Any]) -> str:
    node = _Dumper(io.StringIO(), sort_keys=False).represent_data(entry)
    _choose_styles(node, blocks=1)
    text: str = yaml.serialize(node, Dumper=_Dumper, allow_unicode=True, width=1_000_000)
    return _NEEDS_ESCAPE.sub(lambda match: ascii(match[0])[1:-1], text)


def _choose_styles(node: yaml.Node, blocks: int) -> float:
    """Put short values on one line, below the first `blocks` levels. Returns the node's width on one line."""
    if isinstance(node, yaml.ScalarNode):
        return math.inf if "\n" in node.value else len(node.value) + 2
    assert isinstance(node, yaml.CollectionNode)
    if isinstance(node, yaml.MappingNode):
        width = sum(
            len(key.value) + 2 + _choose_styles(value, 2 if key.value in _ALWAYS_BLOCKS else 0)
            for key, value in node.value
        )
    else:
        width = sum(_choose_styles(item, blocks - 1) for item in node.value)
    node.flow_style = blocks < 1 and width <= _INLINE_WIDTH
    return width + 2 if node.flow_style else math.inf
