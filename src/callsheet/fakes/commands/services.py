"""`callsheet fake llm`, `whisper` and `tts`. The default ports and the variables are Jarvis's."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from callsheet.fakes.llm import Dialect, llm_app
from callsheet.fakes.script import read_script
from callsheet.fakes.serving import serve
from callsheet.fakes.tts import tts_app
from callsheet.fakes.whisper import whisper_app
from callsheet.support.flags import Port

_Port = Annotated[Port, Parameter(help="The loopback port; 0 takes a free one.")]
_Responses = Annotated[Path | None, Parameter(help="A YAML file of canned responses, delays and errors.")]


def llm(
    *,
    port: Annotated[_Port, Parameter(env_var="FAKE_LLM_PORT")] = 7705,
    responses: Annotated[_Responses, Parameter(env_var="FAKE_LLM_RESPONSES")] = None,
    dialect: Annotated[Dialect, Parameter(help="Whose stream and tool-call format to answer in.")] = "auto",
) -> int:
    serve(llm_app(read_script(responses), dialect), port)
    return 0


def whisper(
    *,
    port: Annotated[_Port, Parameter(env_var="FAKE_WHISPER_PORT")] = 7706,
    responses: Annotated[_Responses, Parameter(env_var="FAKE_WHISPER_RESPONSES")] = None,
) -> int:
    serve(whisper_app(read_script(responses)), port)
    return 0


def tts(
    *,
    port: Annotated[_Port, Parameter(env_var="FAKE_TTS_PORT")] = 7707,
    responses: Annotated[_Responses, Parameter(env_var="FAKE_TTS_RESPONSES")] = None,
) -> int:
    serve(tts_app(read_script(responses)), port)
    return 0
