import pytest
from aiohttp import web

from callsheet.conversations.voice.engines.openai import default_listening_model
from callsheet.model.errors import UnreachableError
from tests.conversations.voice.sounds import PLAIN, case_of, rig_for
from tests.network import running_proxy

CASE = case_of(language="de-DE")


def test_openai_itself_is_not_asked_for_the_model_that_it_retires():
    hosts = ("api.openai.com", "eu.api.openai.com", "127.0.0.1")
    assert list(map(default_listening_model, hosts)) == ["gpt-transcribe", "gpt-transcribe", "whisper-1"]


async def test_gpt_transcribe_gets_its_language_in_a_list(speech, tmp_path):
    async with rig_for(tmp_path, CASE, tts=speech.engine, stt=f"{speech.engine}#gpt-transcribe") as pipeline:
        await pipeline.hear(CASE, 0, PLAIN)
    assert (speech.uploads[0].get("languages[]"), speech.uploads[0].get("language")) == ("de", None)


@pytest.mark.parametrize("route", ["sound", "heard"])
async def test_a_model_that_is_gone_ends_the_run_and_says_how_to_name_another(speech, tmp_path, route):
    gone = {"error": {"message": "It has been shut down.", "code": "model_not_found"}}
    setattr(speech, route, web.json_response(gone, status=404))
    async with rig_for(tmp_path, CASE, **speech.both) as pipeline:
        with pytest.raises(UnreachableError, match="#MODEL"):
            await pipeline.hear(CASE, 0, PLAIN)


async def test_both_routes_go_through_the_speech_proxy(speech, tmp_path, monkeypatch):
    with running_proxy() as proxy:
        monkeypatch.setenv("SPEECH_PROXY", proxy.url)
        async with rig_for(tmp_path, CASE, **speech.both) as pipeline:
            await pipeline.hear(CASE, 0, PLAIN)
    assert [line.rpartition("/")[2] for line in proxy.request_lines] == ["speech", "transcriptions"]
