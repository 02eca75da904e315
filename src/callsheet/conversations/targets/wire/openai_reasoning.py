"""Puts the streamed reasoning of a chat completion together, under the names that the server gave it."""

from typing import Any

from callsheet.conversations.targets.wire.openai import Message

# OpenRouter's kinds of block that come in pieces, and the key that holds a piece.
_TEXT_KEYS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class _Block:
    """One item of `reasoning_details`. Its signature covers the whole text, so pieces would be refused."""

    def __init__(self, first: dict[str, Any]) -> None:
        self._fields = dict(first)
        self._key = _TEXT_KEYS.get(str(first.get("type")))
        self._texts = [str(first.get(self._key) or "")] if self._key else []

    def goes_on_in(self, piece: dict[str, Any]) -> bool:
        is_same = all(piece.get(name) == self._fields.get(name) for name in ("type", "index"))
        return bool(self._key and is_same and not (self._fields.get("signature") and piece.get(self._key)))

    def add(self, piece: dict[str, Any]) -> None:
        self._fields |= {name: value for name, value in piece.items() if value}
        self._texts.append(str(piece.get(self._key or "") or ""))

    def whole(self) -> dict[str, Any]:
        text = "".join(self._texts)
        return self._fields | {self._key: text} if self._key and text else self._fields


class StreamedReasoning:
    def __init__(self) -> None:
        self._texts: dict[str, list[str]] = {}
        self._blocks: list[_Block] = []
        self._extra_content: Any = None

    def add(self, delta: Message) -> None:
        if isinstance(delta.reasoning, str):
            self._texts.setdefault("reasoning", []).append(delta.reasoning)
        if isinstance(delta.reasoning_content, str):
            self._texts.setdefault("reasoning_content", []).append(delta.reasoning_content)
        if isinstance(delta.reasoning_details, list):
            for piece in delta.reasoning_details:
                if isinstance(piece, dict):
                    self._add_piece(piece)
        self._extra_content = delta.extra_content or self._extra_content

    def fields(self) -> dict[str, Any]:
        """As a whole `Message` has them."""
        return {
            **{name: "".join(pieces) for name, pieces in self._texts.items()},
            "reasoning_details": [block.whole() for block in self._blocks] or None,
            "extra_content": self._extra_content,
        }

    def _add_piece(self, piece: dict[str, Any]) -> None:
        if self._blocks and self._blocks[-1].goes_on_in(piece):
            self._blocks[-1].add(piece)
        else:
            self._blocks.append(_Block(piece))
