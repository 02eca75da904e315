"""Huddle, a tiny chat service for the example atoms. It serves at HUDDLE_URL and keeps nothing."""

import json
import os
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

API_KEY = "huddle-demo-key"
ROOMS = {"general": [], "kitchen": []}


class Huddle(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("X-API-Key") != API_KEY:
            return self.reply(401, {"error": "wrong API key"})
        match self.command, [unquote(part) for part in self.path.strip("/").split("/")]:
            case "GET", ["rooms"]:
                return self.reply(200, {"rooms": list(ROOMS)})
            case "POST", ["rooms", room, "messages"] if room in ROOMS:
                ROOMS[room].append(json.loads(body)["text"])
                return self.reply(201, {"room": room, "number": len(ROOMS[room])})
        return self.reply(404, {"error": "no such room"})

    def reply(self, status, payload):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(payload).encode())

    do_GET = do_POST = answer  # noqa: N815


if __name__ == "__main__":
    port = urlsplit(os.environ.get("HUDDLE_URL", "http://127.0.0.1:8765")).port
    with ThreadingHTTPServer(("127.0.0.1", port), Huddle) as server, suppress(KeyboardInterrupt):
        print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
