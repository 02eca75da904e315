"""What each bundle of atoms declares. Callsheet reads this file and never imports it."""

PROVIDER_META = {
    "huddle": {
        "category": "communication",
        "auth_type": "api_key",
        "status": "candidate",
        "capabilities": ["rooms", "messages"],
    },
}
