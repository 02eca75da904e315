"""Run once config and auth are up: tell config where the services are, and make the first credentials."""

import secrets

from client import AUTH_URL, CONFIG_URL, Service, setting

ADMIN_TOKEN = "ci-auth-admin-token"
DEFAULT_HOST = "host.docker.internal"
# A lane sets PREFIX_HOST and PREFIX_PORT for each service that it starts, real or fake.
ROWS = {
    "jarvis-llm-proxy-api": ("LLM_PROXY", 7705),
    "jarvis-whisper-api": ("WHISPER", 7706),
    "jarvis-tts": ("TTS", 7707),
}

config = Service(CONFIG_URL, {"X-Admin-Token": setting("CONFIG_ADMIN_TOKEN", ADMIN_TOKEN)})
for name, (prefix, default_port) in ROWS.items():
    host, port = setting(f"{prefix}_HOST", DEFAULT_HOST), int(setting(f"{prefix}_PORT", default_port))
    config.post("/services", {"name": name, "host": host, "port": port}).expect(201)

auth = Service(AUTH_URL, {"X-Jarvis-Admin-Token": setting("AUTH_ADMIN_TOKEN", ADMIN_TOKEN)})
app = auth.post("/admin/app-clients", {"app_id": "command-center", "name": "Command center"}).json(201)
owner = auth.post("/auth/setup", {"email": "ci@example.com", "password": secrets.token_hex(12)}).json(201)

print(f"CC_APP_KEY={app['key']}")
print(f"CC_USER_JWT={owner['access_token']}")
print(f"CC_HOUSEHOLD_ID={owner['household_id']}")
