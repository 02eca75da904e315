"""Make the requests that `callsheet probe` was asked for, in their fixed order."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from callsheet.gateway import media, requests
from callsheet.gateway.assertions import Assertion, Verdict, judge
from callsheet.gateway.client import Client, check_wrong_token_is_refused, connect
from callsheet.gateway.codes import Code, GatewayError
from callsheet.gateway.log import Log
from callsheet.gateway.recording import Recording
from callsheet.gateway.settings import Endpoint
from callsheet.gateway.turn import last_turn
from callsheet.support.text import counted

STATUS_SECONDS = 2.0

Tell = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class Plan:
    send: str | None = None
    chat_id: str | None = None
    upload: Path | None = None
    pull_offer: bool = False
    offer_grace: float = 15.0
    download_dir: Path | None = None
    sync: int | None = None
    fcm_token: str | None = None
    fcm_reg: bool = False
    authfail: bool = False
    search: str | None = None
    scope: str = "all"
    channel_create: str | None = None
    channel_delete: str | None = None
    channel_list: bool = False
    watch: str | None = None
    assertions: tuple[Assertion, ...] = ()


async def run_probe(endpoint: Endpoint, plan: Plan, log: Log, tell: Tell) -> Verdict | None:
    """The failure of the request that stopped it, if one did."""
    try:
        if plan.authfail:
            await check_wrong_token_is_refused(endpoint, log)
            tell("the wrong token was refused")
            return None
        async with connect(endpoint, log, fcm_token=plan.fcm_token) as client:
            tell(f"connected: cursor {client.reader.cursor}, default chat {client.reader.default_chat}")
            await _up_to_the_turn(client, plan, tell)
            await _after_the_turn(client, plan, tell)
    except GatewayError as error:
        return Verdict("failed", error.code, error.message, hint=error.hint)
    return None


async def _up_to_the_turn(client: Client, plan: Plan, tell: Tell) -> None:
    if plan.fcm_reg and plan.fcm_token:
        await requests.register_push(client, plan.fcm_token)
        tell("push token registered")
    if plan.channel_create is not None:
        tell(f"channel created: {(await requests.create_channel(client, plan.channel_create)).chat_id}")
    media_ids = []
    if plan.upload:
        uploaded = await media.upload(client, plan.upload, plan.chat_id)
        media_ids.append(uploaded.media_id)
        tell(f"uploaded: {uploaded.media_id}, {counted(uploaded.size, 'byte')}, size and hash match")
    if plan.send is not None:
        await client.turn(plan.send, plan.chat_id, media_ids)
    elif "status" in plan.assertions:
        await requests.listen(client, STATUS_SECONDS)
    if plan.pull_offer:
        offer = await media.wait_for_offer(client, plan.offer_grace)
        kept = await media.pull(client, offer, plan.download_dir)
        tell(f"pulled: {kept or offer.name}, {counted(offer.size, 'byte')}, size and hash match")


async def _after_the_turn(client: Client, plan: Plan, tell: Tell) -> None:
    if plan.search is not None:
        hits = await requests.search(client, plan.search, plan.scope, plan.chat_id)
        if not hits:
            raise GatewayError(Code.SEARCH_FAILED, f'the search for "{plan.search}" has no hit')
        tell(f"search: {counted(len(hits), 'hit')}")
    if plan.watch is not None:
        tell(f"watching {plan.watch}")
        tell(f"message in {plan.watch}: {(await requests.watch(client, plan.watch)).text()}")
    if plan.sync is not None:
        replay = await requests.sync(client, plan.sync)
        tell(f"synced: {counted(replay.count, 'message')}, cursor {replay.cursor}")
        if not replay.count and plan.sync < client.reader.cursor:
            tell(f"WARNING: nothing was replayed, though hello.ack gave the cursor {client.reader.cursor}")
    if plan.channel_delete is not None:
        await requests.delete_channel(client, plan.channel_delete)
        tell(f"channel deleted: {plan.channel_delete}")
    if plan.channel_list:
        channels = await requests.list_channels(client)
        tell(counted(len(channels), "channel"))
        for channel in channels:
            tell(f"channel: {channel.chat_id} {channel.name}")


def verdicts_of(recording: Recording) -> list[Verdict]:
    """A request that failed before the turn was over leaves nothing for the assertions to judge."""
    turn = last_turn(recording.entries)
    failure = recording.failure
    if failure and not (turn and turn.final):
        return [failure]
    if not failure and turn and not turn.final:
        return [Verdict("failed", Code.TURN_CUT, "the turn has no final message")]
    verdicts = judge(recording.entries, recording.assertions, required=recording.required)
    return [*verdicts, failure] if failure else verdicts
