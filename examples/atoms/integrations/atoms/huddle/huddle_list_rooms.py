import json
import os
from urllib.request import Request, urlopen


def huddle_list_rooms(auth_info: dict) -> dict:
    """List the names of all Huddle rooms."""
    base_url = os.environ.get("HUDDLE_URL", "http://127.0.0.1:8765")
    request = Request(f"{base_url}/rooms", headers={"X-API-Key": auth_info["api_key"]})
    with urlopen(request, timeout=10) as response:
        return {"success": True, **json.load(response)}
