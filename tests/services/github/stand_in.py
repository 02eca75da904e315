"""A local stand-in for GitHub's REST API, with the limits and the paging that its documentation gives."""

from itertools import count

from aiohttp import web

TOKEN = "ghp_stand_in_token"
ME = {"login": "ci-account", "type": "User"}
ACTIONS = {"login": "github-actions[bot]", "type": "Bot"}
STRANGER = {"login": "stranger", "type": "User"}


def refusal(status, message):
    return web.json_response({"message": message, "status": str(status)}, status=status)


class StandIn:
    def __init__(self):
        self.user = ME
        self.repositories = {"acme/stack", "acme/tts"}
        self.forbidden = None  # A part of the paths that the token has no permission for.
        self.limits = []  # The status, headers and message of each next answer.
        self.moved = {}  # Where each renamed repository is now, as an address or a path.
        self.requests, self.dispatches, self.statuses, self.comments = [], [], [], []
        self._ids = count(1000)

    def add_comment(self, body, user):
        self.comments.append({"id": next(self._ids), "body": body, "user": user})
        return self.comments[-1]

    def app(self):
        app = web.Application(middlewares=[self.guard])
        repo = "/api/v3/repos/{owner}/{repo}"
        app.router.add_get("/api/v3/user", self.who)
        app.router.add_post(repo + "/dispatches", self.dispatch)
        app.router.add_post(repo + "/statuses/{sha}", self.set_status)
        app.router.add_get(repo + "/issues/7/comments", self.list_comments)
        app.router.add_post(repo + "/issues/7/comments", self.write_comment)
        app.router.add_patch(repo + "/issues/comments/{id}", self.write_comment)
        return app

    @web.middleware
    async def guard(self, request, handler):
        self.requests.append(f"{request.method} {request.path_qs}")
        if (given := request.headers.get("Authorization")) != f"Bearer {TOKEN}":
            return refusal(401, f"Bad credentials: {given}")
        if self.limits:
            status, headers, message = self.limits.pop(0)
            return web.json_response({"message": message}, status=status, headers=headers)
        for old, new in self.moved.items():
            if (path := request.path_qs.removeprefix(f"/api/v3/repos/{old}/")) != request.path_qs:
                location = f"{new}/{path}" if "://" in new else f"{request.url.origin()}{new}/{path}"
                return web.Response(
                    status=301 if request.method == "GET" else 307, headers={"Location": location}
                )
        if self.forbidden and self.forbidden in request.path:
            return refusal(403, "Resource not accessible by personal access token")
        if (
            "repo" in request.match_info
            and "{owner}/{repo}".format(**request.match_info) not in self.repositories
        ):
            return refusal(404, "Not Found")
        return await handler(request)

    async def who(self, request):
        is_app = self.user["type"] == "Bot"
        return (
            refusal(403, "Resource not accessible by integration") if is_app else web.json_response(self.user)
        )

    async def dispatch(self, request):
        sent = await request.json()
        if len(sent["event_type"]) > 100 or len(sent["client_payload"]) > 10:
            return refusal(422, "Validation Failed")
        self.dispatches.append((sent["event_type"], sent["client_payload"]))
        return web.Response(status=204)

    async def set_status(self, request):
        sent = await request.json()
        is_valid = (
            sent["state"] in ("error", "failure", "pending", "success") and len(sent["description"]) <= 140
        )
        if not is_valid or len(request.match_info["sha"]) != 40:
            return refusal(422, "Validation Failed")
        self.statuses.append(sent | {"sha": request.match_info["sha"]})
        return web.json_response(sent, status=201)

    async def list_comments(self, request):
        size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        last = max(1, -(-len(self.comments) // size))
        pages = ({"prev": page - 1, "first": 1} if page > 1 else {}) | (
            {"next": page + 1, "last": last} if page < last else {}
        )
        links = ", ".join(f'<{request.url.update_query(page=n)}>; rel="{rel}"' for rel, n in pages.items())
        return web.json_response(
            self.comments[(page - 1) * size : page * size], headers={"Link": links} if links else {}
        )

    async def write_comment(self, request):
        body = (await request.json())["body"]
        if len(body) > 65536:
            return refusal(422, "Body is too long (maximum is 65536 characters)")
        if request.method == "POST":
            return web.json_response(self.add_comment(body, self.user), status=201)
        # Whoever can write to a repository can edit anyone's comment in it.
        comment = next(each for each in self.comments if each["id"] == int(request.match_info["id"]))
        comment["body"] = body
        return web.json_response(comment)
