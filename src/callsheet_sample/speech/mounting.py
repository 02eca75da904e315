"""Speech on the assistant's own port."""

from functools import partial

from aiohttp import web

from callsheet_sample.jarvis_http import Authenticate, for_nodes
from callsheet_sample.jarvis_routes import PREFIX, Speak
from callsheet_sample.speech.engines import Ears, Mouth
from callsheet_sample.speech.faults import MUTE
from callsheet_sample.speech.replies import Replies
from callsheet_sample.speech.routes import add_tts_routes, add_whisper_routes, stream_speech


def mount_speech(
    app: web.Application, *, fault: str | None = None, authenticate: Authenticate | None = None
) -> Speak:
    """Add both services and the command center's media routes. Gives what speaks its streamed replies."""
    # A tester has these routes speak its utterances too, and with those silent no turn would begin.
    replies = Replies(app) if fault == MUTE else None
    mouth, ears = Mouth(fault=fault, replies=replies), Ears(fault=fault)
    guard = partial(for_nodes, authenticate=authenticate)
    add_whisper_routes(app, ears)
    add_tts_routes(app, mouth)
    add_whisper_routes(app, ears, guard, f"{PREFIX}/media/whisper")
    add_tts_routes(app, mouth, guard, f"{PREFIX}/media/tts")

    async def speak(request: web.Request, text: str) -> web.StreamResponse:
        if replies is not None:
            replies.add(text)
        return await stream_speech(mouth, request, text)

    return speak
