"""Speech on the assistant's own port."""

from functools import partial

from aiohttp import web

from callsheet_sample.jarvis_http import Authenticate, for_nodes
from callsheet_sample.jarvis_routes import PREFIX, Speak
from callsheet_sample.speech.engines import Ears, Mouth
from callsheet_sample.speech.replies import Replies
from callsheet_sample.speech.routes import add_tts_routes, add_whisper_routes, stream_speech


def mount_speech(
    app: web.Application,
    *,
    fault: str | None = None,
    replies: Replies | None = None,
    authenticate: Authenticate | None = None,
) -> Speak:
    """Add both services and the command center's media routes. Gives what speaks its streamed replies."""
    mouth, ears = Mouth(fault=fault, replies=replies), Ears(fault=fault)
    guard = partial(for_nodes, authenticate=authenticate)
    add_whisper_routes(app, ears)
    add_tts_routes(app, mouth)
    add_whisper_routes(app, ears, guard, f"{PREFIX}/media/whisper")
    add_tts_routes(app, mouth, guard, f"{PREFIX}/media/tts")
    return partial(stream_speech, mouth)
