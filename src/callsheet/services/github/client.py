"""The few calls of GitHub's REST API that lanes need."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
from msgspec import Struct

from callsheet.model.errors import OutageError, UsageError
from callsheet.support import http
from callsheet.support.retries import MAX_RETRY_SECONDS
from callsheet.support.text import excerpt

REQUEST_SECONDS = 30.0
_MAX_REPEATS = 3
_MOVED = (301, 307, 308)  # As for a renamed repository.
_MAX_PAGES = 100
_MAX_PAGE_BYTES = 100 * 2**20  # A hundred comments, each of the greatest length.
_REPOSITORY = re.compile(r"\w[\w-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_SHA = re.compile(r"[0-9a-fA-F]{7,64}")


class User(Struct):
    login: str = ""
    type: str = ""


class Comment(Struct):
    id: int
    body: str | None = None
    user: User | None = None  # None for a deleted account.


class RefusedError(OutageError):
    """GitHub knows the token, or not, and will not do this for it."""


def check_repository(repository: str) -> str:
    if not _REPOSITORY.fullmatch(repository):
        raise UsageError(f'"{excerpt(repository, 80)}" is not a repository', hint="write it as OWNER/REPO")
    return repository


def check_sha(sha: str) -> str:
    if not _SHA.fullmatch(sha):
        raise UsageError(f'"{excerpt(sha, 80)}" is not a commit\'s SHA', hint="give it in hexadecimal")
    return sha


@dataclass(frozen=True)
class GitHub:
    session: aiohttp.ClientSession
    url: str
    token_name: str

    async def dispatch(self, repository: str, event_type: str, payload: dict[str, str]) -> None:
        await self._call(
            "POST", f"/repos/{repository}/dispatches", {"event_type": event_type, "client_payload": payload}
        )

    async def set_status(self, repository: str, sha: str, status: dict[str, str]) -> None:
        await self._call("POST", f"/repos/{repository}/statuses/{sha}", status)

    async def keep_comment(self, repository: str, number: int, body: str) -> None:
        """Rewrite our own comment that has the same first line as `body`, or else add one."""
        marker, login = body.partition("\n")[0], await self._login()
        for comment in await self._comments(repository, number):
            if (comment.body or "").startswith(marker) and _is_by(comment.user or User(), login):
                await self._call("PATCH", f"/repos/{repository}/issues/comments/{comment.id}", {"body": body})
                return
        await self._call("POST", f"/repos/{repository}/issues/{number}/comments", {"body": body})

    async def _login(self) -> str | None:
        """None for the token of an app or a workflow, which may not ask who it is."""
        try:
            body, _ = await self._call("GET", "/user")
        except RefusedError:
            return None
        user: User = http.decode_json(body, User)
        return user.login

    async def _comments(self, repository: str, number: int) -> list[Comment]:
        """Pages are asked for by number, so the token never goes to an address that an answer gave."""
        comments: list[Comment] = []
        for page in range(1, _MAX_PAGES + 1):
            body, has_more = await self._call(
                "GET", f"/repos/{repository}/issues/{number}/comments?per_page=100&page={page}"
            )
            comments += http.decode_json(body, list[Comment])
            if not has_more:
                return comments
        raise OutageError(f"the pull request has over {_MAX_PAGES} pages of comments")

    async def _call(self, method: str, path: str, json: Any = None) -> tuple[bytes, bool]:
        """The answer's body, and whether there is a next page."""
        url = self.url + path
        response, body = await self._send(method, url, json)
        for _ in range(_MAX_REPEATS):
            location = response.headers.get("Location", "")
            if response.status in _MOVED and location.startswith(f"{self.url}/"):  # The token stays here.
                url = location
            elif (seconds := _short_wait(response)) is not None:
                await asyncio.sleep(seconds)
            else:
                break
            response, body = await self._send(method, url, json)
        if not 200 <= response.status < 300:
            raise self._error(response, body)
        return body, "next" in response.links

    async def _send(self, method: str, url: str, json: Any) -> tuple[aiohttp.ClientResponse, bytes]:
        try:
            async with (
                asyncio.timeout(REQUEST_SECONDS),
                http.request(self.session, method, url, json=json) as response,
            ):
                return response, await http.read_body(response, _MAX_PAGE_BYTES)
        except TimeoutError:
            raise OutageError(f"GitHub did not answer within {REQUEST_SECONDS:g} s", rule="timeout") from None

    def _error(self, response: aiohttp.ClientResponse, body: bytes) -> OutageError:
        error = http.error_for_status(response, body)
        if _is_rate_limit(response, body):
            hint = "this is GitHub's rate limit; run the job again later"
            return OutageError(error.message, rule="http-status", hint=hint)
        if response.status in (401, 403, 404):  # What a token may not see is a 404.
            hint = f"check the repository's name, and that {self.token_name} is valid and may write to it"
            return RefusedError(error.message, rule="refused", hint=hint)
        return error


def _short_wait(response: aiohttp.ClientResponse) -> int | None:
    """The seconds after which a rate limit ends, if GitHub names them and a job can wait that long."""
    asked = response.headers.get("Retry-After", "")
    if (
        response.status in (403, 429)
        and re.fullmatch("[0-9]{1,9}", asked)
        and int(asked) <= MAX_RETRY_SECONDS
    ):
        return int(asked)
    return None


def _is_rate_limit(response: aiohttp.ClientResponse, body: bytes) -> bool:
    """GitHub also answers 403 for one, as it does for a missing permission."""
    headers = response.headers
    says_so = "Retry-After" in headers or headers.get("X-RateLimit-Remaining") == "0" or b"rate limit" in body
    return response.status == 429 or (response.status == 403 and says_so)


def _is_by(author: User, login: str | None) -> bool:
    """Anyone can post our marker, and could edit the results afterwards if we wrote them there."""
    return author.login == login if login else author.type != "User"


@asynccontextmanager
async def connect(token_name: str, token: str) -> AsyncIterator[GitHub]:
    # Never from .env: a file in a checkout must not choose where the token goes.
    url = http.check_url(os.environ.get("GITHUB_API_URL") or "https://api.github.com")
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
        "User-Agent": "callsheet",
    }
    async with http.open_session(headers) as session:
        yield GitHub(session, url, token_name)
