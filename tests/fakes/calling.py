"""A small blocking client, so that the tests read as request and answer."""

import json
import urllib.error
import urllib.request
from dataclasses import dataclass

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def frames(self):
        data = [frame.removeprefix("data: ") for frame in self.body.decode().split("\n\n") if frame]
        return [each if each == "[DONE]" else json.loads(each) for each in data]


def call(url, body=None, *, headers=None, method=None):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json", **(headers or {})})
    request.method = method or request.get_method()
    try:
        response = _DIRECT.open(request, timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Answer(response.status, response.headers, response.read())
