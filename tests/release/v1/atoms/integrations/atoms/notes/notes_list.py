def notes_list(auth_info: dict, limit: int = 20) -> dict:
    """List the notes."""
    print("listing")
    return {"success": "api_key" in auth_info, "notes": ["milk"]}
