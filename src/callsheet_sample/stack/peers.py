"""What the services share: calling each other, and checking who calls."""

import hmac
import os
from collections.abc import Mapping
from typing import Any

import aiohttp
from aiohttp import web
from aiohttp.typedefs import Handler

from callsheet_sample.jarvis_http import refusal

APP_ID, APP_KEY = "X-Jarvis-App-Id", "X-Jarvis-App-Key"
_TIMEOUT = aiohttp.ClientTimeout(total=120)


async def call(method: str, url: str, **options: Any) -> web.Response:
    """Another service's answer, ready to be passed on. Raises a 502 if there is none."""
    try:
        async with aiohttp.request(method, url, timeout=_TIMEOUT, allow_redirects=False, **options) as answer:
            kept = {
                name: value
                for name, value in answer.headers.items()
                if name.lower().startswith(("content-type", "x-audio-"))
            }
            return web.Response(status=answer.status, body=await answer.read(), headers=kept)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise refusal(web.HTTPBadGateway, f"no answer from {url} ({type(error).__name__})") from None


def text_of_success(answer: web.Response, service: str) -> str:
    if answer.status >= 300:
        raise refusal(web.HTTPBadGateway, f"{service} answered HTTP {answer.status}")
    return answer.text or ""


def is_same(given: str, secret: str | None) -> bool:
    return bool(secret) and hmac.compare_digest(os.fsencode(given), os.fsencode(secret or ""))


def require(request: web.Request, header: str, secret: str | None) -> None:
    if not is_same(request.headers.get(header, ""), secret):
        raise refusal(web.HTTPUnauthorized, f"{header} is missing or wrong")


def always(body: Mapping[str, Any]) -> Handler:
    async def answer(request: web.Request) -> web.Response:
        return web.json_response(body)

    return answer
