"""`python -m callsheet_sample.stack SERVICE`: one service of the stack, set up by its environment."""

import argparse
import importlib
import os
from collections.abc import Sequence

from callsheet_sample.serving import add_serving_arguments, serve

PORTS = {"config": 7700, "auth": 7701, "command-center": 7703, "llm-proxy": 7704, "llm-model": 7705}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="callsheet sample stack", description="Serve one service.")
    services = parser.add_subparsers(dest="service", required=True)
    for name, port in PORTS.items():
        add_serving_arguments(services.add_parser(name), default_port=port)
    arguments = parser.parse_args(argv)
    module = importlib.import_module(f"callsheet_sample.stack.{arguments.service.replace('-', '_')}")
    try:
        app = module.build_app(os.environ)
    except KeyError as error:
        parser.error(f"{arguments.service} needs the environment variable {error.args[0]}")
    except ValueError as error:
        parser.error(str(error))
    serve(app, host=arguments.host, port=arguments.port, exit_with_stdin=arguments.exit_with_stdin)


if __name__ == "__main__":
    main()
