"""Serve the agent on loopback: /ws (protobuf), /twilio and /api/offer (WebRTC).

Each address takes ?fault=NAME, which breaks that call alone.
"""

import argparse
import gc
import os
import socket
import sys
import threading
from typing import get_args

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reports to its maker unless told not to.

import aioice.ice
import uvicorn
from agent import GREETING, Fault, Report, take_call
from fastapi import BackgroundTasks, FastAPI, WebSocket
from loguru import logger
from pipecat.runner.utils import parse_telephony_websocket
from pipecat.serializers.protobuf import ProtobufFrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.transports.base_transport import TransportParams
from pipecat.transports.smallwebrtc.connection import SmallWebRTCConnection
from pipecat.transports.smallwebrtc.request_handler import SmallWebRTCRequest, SmallWebRTCRequestHandler
from pipecat.transports.smallwebrtc.transport import SmallWebRTCTransport
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from speech import load_models, sound_of

HOST = "127.0.0.1"
AUDIO = {"audio_in_enabled": True, "audio_out_enabled": True}

app = FastAPI()
offers = SmallWebRTCRequestHandler(ice_servers=[])


@app.websocket("/ws")
async def protobuf(websocket: WebSocket, fault: Fault | None = None, report: Report = Report.FULL) -> None:
    await websocket.accept()
    params = FastAPIWebsocketParams(serializer=ProtobufFrameSerializer(), **AUDIO)
    await take_call(FastAPIWebsocketTransport(websocket, params), fault or app.state.fault, report)


@app.websocket("/twilio")
async def twilio(websocket: WebSocket, fault: Fault | None = None) -> None:
    await websocket.accept()
    _, call = await parse_telephony_websocket(websocket)
    # With `auto_hang_up`, Pipecat would call Twilio's REST API as the call ends.
    options = TwilioFrameSerializer.InputParams(auto_hang_up=False)
    params = FastAPIWebsocketParams(serializer=TwilioFrameSerializer(call.stream_id, params=options), **AUDIO)
    await take_call(FastAPIWebsocketTransport(websocket, params), fault or app.state.fault, has_rtvi=False)


@app.post("/api/offer")
async def webrtc(
    offer: SmallWebRTCRequest, tasks: BackgroundTasks, fault: Fault | None = None
) -> dict | None:
    async def answer(connection: SmallWebRTCConnection) -> None:
        transport = SmallWebRTCTransport(connection, TransportParams(**AUDIO))
        tasks.add_task(take_call, transport, fault or app.state.fault)

    return await offers.handle_web_request(offer, answer)


def exit_with_stdin() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8765, help="0 picks a free one")
    parser.add_argument("--exit-with-stdin", action="store_true", help="stop when standard input closes")
    parser.add_argument("--fault", choices=get_args(Fault), help="break every call in this way")
    flags = parser.parse_args()
    app.state.fault = flags.fault
    if "LLM_URL" not in os.environ:
        parser.error("set LLM_URL to an OpenAI-compatible server, such as http://127.0.0.1:7703/v1")
    if flags.exit_with_stdin:
        threading.Thread(target=exit_with_stdin, daemon=True).start()
    logger.configure(handlers=[{"sink": sys.stderr, "level": os.environ.get("LOG_LEVEL", "WARNING")}])
    # Left alone, WebRTC would listen on every interface but loopback.
    aioice.ice.get_host_addresses = lambda **_: [HOST]
    load_models()
    sound_of(GREETING)
    gc.freeze()  # A sweep of all that is loaded by now would be a gap in the sound of every call.
    listening = socket.create_server((HOST, flags.port))
    print(f"listening on {HOST}:{listening.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listening])


if __name__ == "__main__":
    main()
