def notes_undocumented(auth_info: dict) -> dict:
    return {"success": "api_key" in auth_info}
