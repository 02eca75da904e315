"""A small HTTP client for the seeds and the tests, with nothing to install."""

import json
import os
import urllib.error
import urllib.request
import uuid
from dataclasses import dataclass
from email.message import Message

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Answer:
    url: str
    status: int
    headers: Message
    body: bytes

    def __repr__(self):
        return f"<HTTP {self.status} from {self.url}: {self.body[:200]!r}>"

    def expect(self, *statuses):
        assert self.status in statuses, f"expected {' or '.join(map(str, statuses))}, got {self}"
        return self

    def json(self, status=200):
        return json.loads(self.expect(status).body)


class Service:
    def __init__(self, url, headers=None):
        self.url = url.rstrip("/")
        self.headers = headers or {}

    def get(self, path):
        return self._send(path, None, {})

    def post(self, path, body):
        return self._send(path, json.dumps(body).encode(), {"Content-Type": "application/json"})

    def upload(self, path, filename, audio):
        boundary = uuid.uuid4().hex
        head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{filename}"\r\n'
            "Content-Type: audio/wav\r\n\r\n"
        )
        form = head.encode() + audio + f"\r\n--{boundary}--\r\n".encode()
        return self._send(path, form, {"Content-Type": f"multipart/form-data; boundary={boundary}"})

    def _send(self, path, data, headers):
        request = urllib.request.Request(self.url + path, data, self.headers | headers)
        try:
            response = _DIRECT.open(request, timeout=_TIMEOUT_SECONDS)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            return Answer(request.full_url, response.status, response.headers, response.read())


def setting(name, default):
    return os.environ.get(name) or default


AUTH_URL = setting("AUTH_URL", "http://localhost:7701")
CONFIG_URL = setting("CONFIG_URL", "http://localhost:7700")
