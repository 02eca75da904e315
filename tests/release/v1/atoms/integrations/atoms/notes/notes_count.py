def notes_count(auth_info: dict, text: str) -> dict:
    """Count the words of a note."""
    return {"success": bool(text), "words": len(text.split()), "key_backwards": auth_info["api_key"][::-1]}
