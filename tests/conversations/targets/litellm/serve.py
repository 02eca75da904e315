"""Runs LiteLLM's proxy server, in its own environment, on the listening socket whose number is given.

It can reach loopback only. Any other host is refused before it is looked up, and is noted in outside.txt.
"""

import sys
from pathlib import Path


def stay_on_loopback(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        with Path("outside.txt").open("a") as log:
            print(event, host, file=log)
        raise OSError(f"{host} is not loopback")


if __name__ == "__main__":
    sys.addaudithook(stay_on_loopback)
    import socket

    import uvicorn

    # uvloop would open its sockets out of the hook's sight.
    config = uvicorn.Config("litellm.proxy.proxy_server:app", loop="asyncio", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
