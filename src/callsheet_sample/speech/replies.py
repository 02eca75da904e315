"""What the assistant has lately said, for a fault that loses its replies and speaks all else."""

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

from aiohttp import web

_MOST_REMEMBERED = 1000
_SPOKEN_KEYS = ("assistant_message", "question", "content")  # Two of Jarvis's, and OpenAI's.


class Replies:
    """Reads the application's responses as they leave, so that no route needs to know of the fault."""

    def __init__(self, app: web.Application) -> None:
        self._said: deque[str] = deque(maxlen=_MOST_REMEMBERED)
        app.on_response_prepare.append(self._overhear)

    def __contains__(self, text: str) -> bool:
        return text.strip() in self._said

    def add(self, text: str) -> None:
        self._said.append(text.strip())

    async def _overhear(self, request: web.Request, response: web.StreamResponse) -> None:
        if isinstance(response, web.Response) and response.content_type == "application/json":
            for text in _spoken_in(json.loads(response.text or "null")):
                self.add(text)
        elif response.content_type == "text/event-stream":
            self._follow(response)

    def _follow(self, stream: web.StreamResponse) -> None:
        write, pieces = stream.write, list[str]()

        async def write_and_note(data: bytes) -> None:
            chunk = json.loads(data.removeprefix(b"data:"))
            pieces.extend(_spoken_in(chunk))
            if any(choice["finish_reason"] for choice in chunk["choices"]):
                self.add("".join(pieces))
            await write(data)

        stream.write = write_and_note  # type: ignore[method-assign, assignment]


def _spoken_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (value[key] for key in _SPOKEN_KEYS if isinstance(value.get(key), str))
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _spoken_in(item)
