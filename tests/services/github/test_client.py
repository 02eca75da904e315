"""Rate limits and renamed repositories."""

import pytest

from callsheet.model.errors import OutageError
from callsheet.services.github.client import connect
from tests.services.github.stand_in import ME, TOKEN, StandIn

SECONDARY = "You have exceeded a secondary rate limit."
RENAMED = "/api/v3/repos/acme/stack"


async def dispatch(repository="acme/stack"):
    async with connect("THE_TOKEN", TOKEN) as client:
        await client.dispatch(repository, "event", {"a": "b"})


async def comment(repository="acme/stack"):
    async with connect("THE_TOKEN", TOKEN) as client:
        await client.keep_comment(repository, 7, "marker\nnew")


@pytest.mark.parametrize("status", [403, 429])
async def test_a_rate_limit_that_names_a_short_wait_is_waited_out(github, status):
    github.limits = [(status, {"retry-after": "0"}, "Slow down")] * 2
    await dispatch()
    assert github.dispatches == [("event", {"a": "b"})]


@pytest.mark.parametrize(
    ("limit", "sent"),
    [
        ((403, {"retry-after": "3600"}, "Slow down"), 1),
        ((403, {"retry-after": "soon"}, "Slow down"), 1),
        ((403, {"x-ratelimit-remaining": "0"}, "Slow down"), 1),
        ((403, {}, SECONDARY), 1),
        ((429, {}, "Slow down"), 1),
        ((403, {"retry-after": "0"}, "Slow down"), 4),
    ],
)
async def test_any_other_rate_limit_is_named_and_the_token_is_not_blamed(github, limit, sent):
    github.limits = [limit] * 10
    with pytest.raises(OutageError) as raised:
        await dispatch()
    hint = raised.value.hint
    assert ("rate limit" in hint, "is valid" in hint, len(github.requests)) == (True, False, sent)


async def test_a_rate_limit_does_not_make_a_users_token_pass_for_an_apps(github):
    github.add_comment("marker\nold", ME)
    github.limits = [(403, {}, SECONDARY)]
    with pytest.raises(OutageError):
        await comment()
    assert len(github.comments) == 1


async def test_a_renamed_repository_is_followed(github):
    github.moved = {"acme/old": RENAMED}
    github.add_comment("marker\nold", ME)
    await dispatch("acme/old")
    await comment("acme/old")
    assert github.dispatches == [("event", {"a": "b"})]
    assert [each["body"] for each in github.comments] == ["marker\nnew"]


async def test_the_token_does_not_follow_a_redirect_to_another_server(github, serve):
    other = StandIn()
    github.moved = {"acme/old": serve(other.app()) + RENAMED}
    with pytest.raises(OutageError, match="307"):
        await dispatch("acme/old")
    assert other.requests == []


async def test_redirects_in_a_circle_end(github):
    github.moved = {"acme/stack": RENAMED}
    with pytest.raises(OutageError, match="307"):
        await dispatch()
