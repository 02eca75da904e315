import json
import os
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen


def huddle_send_message(auth_info: dict, room: str, text: str) -> dict:
    """Send a message to a Huddle room.

    Args:
        room: The room's name, such as "general".
        text: What to say.
    """
    base_url = os.environ.get("HUDDLE_URL", "http://127.0.0.1:8765")
    request = Request(
        f"{base_url}/rooms/{quote(room, safe='')}/messages",
        data=json.dumps({"text": text}).encode(),
        headers={"X-API-Key": auth_info["api_key"], "Content-Type": "application/json"},
    )
    try:
        with urlopen(request, timeout=10) as response:
            return {"success": True, **json.load(response)}
    except HTTPError as error:
        return {"success": False, "status": error.code, **json.load(error)}
