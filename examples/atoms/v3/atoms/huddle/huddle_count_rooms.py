import os


async def huddle_count_rooms() -> dict:
    """Count the Huddle rooms."""
    base_url = os.environ.get("HUDDLE_URL", "http://127.0.0.1:8765")
    reply = await nexus_call("GET", f"{base_url}/rooms")  # noqa: F821
    if not reply["ok"]:
        return {"success": False, "error": reply["body"]}
    return {"success": True, "count": len(reply["json"]["rooms"])}
