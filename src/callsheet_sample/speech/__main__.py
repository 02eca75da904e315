"""`python -m callsheet_sample.speech whisper|tts`: one real speech service, on Jarvis's routes."""

import argparse
from collections.abc import Sequence

from aiohttp import web

from callsheet_sample.serving import add_serving_arguments, serve
from callsheet_sample.speech.engines import Ears, Mouth
from callsheet_sample.speech.faults import MISHEARS, MUTE, SPEECH_FAULTS
from callsheet_sample.speech.routes import add_health_routes, add_tts_routes, add_whisper_routes

_PORTS = {"whisper": 7706, "tts": 7707}
_FAULTS = {"whisper": MISHEARS, "tts": MUTE}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="callsheet sample speech", description="Serve Whisper or Piper on Jarvis's routes."
    )
    parser.add_argument("service", choices=list(_PORTS))
    add_serving_arguments(parser, default_port=_PORTS["whisper"])
    parser.add_argument("--model", metavar="NAME", help="a Whisper model or a Piper voice")
    summaries = "; ".join(f"{name} {fault.summary}" for name, fault in SPEECH_FAULTS.items())
    parser.add_argument("--fault", choices=list(SPEECH_FAULTS), help=f"break one thing: {summaries}")
    parser.epilog = f"The default port of tts is {_PORTS['tts']}."
    parser.set_defaults(port=_PORTS[parser.parse_args(argv).service])
    arguments = parser.parse_args(argv)
    if arguments.fault not in (None, _FAULTS[arguments.service]):
        parser.error(f"the fault of {arguments.service} is {_FAULTS[arguments.service]}")
    return arguments


def build_app(arguments: argparse.Namespace) -> web.Application:
    app = web.Application()
    if arguments.service == "whisper":
        ears = Ears(arguments.model, arguments.fault)
        add_whisper_routes(app, ears)
        add_health_routes(app, service="jarvis-whisper-api", model=ears.model)
    else:
        mouth = Mouth(arguments.model, arguments.fault)
        add_tts_routes(app, mouth)
        add_health_routes(app, service="jarvis-tts", voice=mouth.voice)
    return app


def main(argv: Sequence[str] | None = None) -> None:
    arguments = parse(argv)
    app = build_app(arguments)
    serve(app, host=arguments.host, port=arguments.port, exit_with_stdin=arguments.exit_with_stdin)


if __name__ == "__main__":
    main()
