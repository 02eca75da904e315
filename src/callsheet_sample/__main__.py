"""`python -m callsheet_sample`: the sample assistant, over Jarvis's and OpenAI's protocols."""

import argparse
import json
from collections.abc import Sequence

from aiohttp import web

from callsheet_sample.faults import FAULTS
from callsheet_sample.jarvis_http import node_from_environment
from callsheet_sample.jarvis_routes import add_jarvis_routes
from callsheet_sample.openai_routes import add_openai_routes
from callsheet_sample.options import add_brain_arguments, brain_from
from callsheet_sample.serving import add_serving_arguments, serve
from callsheet_sample.speech.faults import SPEECH_FAULTS
from callsheet_sample.speech.mounting import mount_speech
from callsheet_sample.speech.replies import Replies
from callsheet_sample.toolbox import SCHEMAS


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="callsheet sample",
        description="Serve a small home assistant over Jarvis's and OpenAI's protocols.",
        epilog="Its other servers are `callsheet sample gateway`, `speech` and `stack`. Each takes --help.",
    )
    add_serving_arguments(parser, default_port=7703)
    add_brain_arguments(parser, FAULTS | SPEECH_FAULTS)
    parser.add_argument("--speech", action="store_true", help="also serve real Whisper and Piper")
    parser.add_argument(
        "--print-tools", action="store_true", help="print the tools' schemas as JSON, and exit"
    )
    return parser


def build_app(arguments: argparse.Namespace) -> web.Application:
    app = web.Application()
    brain = brain_from(arguments)
    authenticate, speak = node_from_environment(), None
    if arguments.speech or arguments.fault in SPEECH_FAULTS:
        replies = Replies()
        brain = replies.recording(brain)
        speak = mount_speech(app, fault=arguments.fault, replies=replies, authenticate=authenticate)
    add_jarvis_routes(app, brain, authenticate=authenticate, speak=speak)
    add_openai_routes(app, brain)
    return app


def main(argv: Sequence[str] | None = None) -> None:
    arguments = build_parser().parse_args(argv)
    if arguments.print_tools:
        print(json.dumps(SCHEMAS, indent=2))
        return
    app = build_app(arguments)
    serve(app, host=arguments.host, port=arguments.port, exit_with_stdin=arguments.exit_with_stdin)


if __name__ == "__main__":
    main()
