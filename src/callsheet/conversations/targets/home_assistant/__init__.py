"""The `home-assistant` target: Home Assistant's Assist, over its WebSocket API."""

from callsheet.conversations.targets.home_assistant.settings import Settings
from callsheet.conversations.targets.home_assistant.target import create

__all__ = ["Settings", "create"]
