"""Scripted speech to text: the upload's name picks the transcript, and the audio is never heard."""

from aiohttp import web

from callsheet.fakes.script import Picker, Script
from callsheet.fakes.service import RefusalError, fake_service, note, play

UNMATCHED = "fake transcript"


def whisper_app(script: Script) -> web.Application:
    picker = Picker(script.transcripts)

    async def transcript_of(request: web.Request) -> str:
        filename = await _uploaded_name(request)
        entry = picker.pick(filename)
        await play(request, entry)
        return (entry.transcript or "") if entry else UNMATCHED

    async def as_jarvis(request: web.Request) -> web.Response:
        # There are no `segments`, as in Jarvis's fake. That is how a lane tells the real service from this.
        speaker = {"user_id": None, "confidence": 0.0}
        return web.json_response({"text": await transcript_of(request), "speaker": speaker, "fake": True})

    async def as_openai(request: web.Request) -> web.Response:
        text = await transcript_of(request)
        is_plain = (await request.post()).get("response_format") == "text"
        return web.Response(text=f"{text}\n") if is_plain else web.json_response({"text": text})

    app = fake_service(transcript_count=len(script.transcripts))
    app.router.add_post("/transcribe", as_jarvis)
    app.router.add_post("/v1/audio/transcriptions", as_openai)
    return app


async def _uploaded_name(request: web.Request) -> str:
    try:
        form = await request.post()
    except (ValueError, LookupError) as error:
        raise RefusalError(400, f"the form is not valid: {error}") from error
    note(request, body={name: _described(value) for name, value in form.items()})
    upload = form.get("file")
    if not isinstance(upload, web.FileField):
        raise RefusalError(400, 'send the audio as the multipart file "file"')
    return upload.filename


def _described(value: str | bytes | bytearray | web.FileField) -> object:
    if isinstance(value, web.FileField):
        return {"filename": value.filename, "bytes": value.file.seek(0, 2)}
    return value if isinstance(value, str) else {"bytes": len(value)}
