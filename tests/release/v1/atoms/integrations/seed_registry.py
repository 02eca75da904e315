PROVIDER_META = {"notes": {"auth_type": "api_key", "status": "candidate", "category": "productivity"}}
