"""A real HTTP proxy and a real TLS server on loopback, for what lies between Callsheet and a target."""

import asyncio
import base64
import ssl
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from urllib.parse import urlsplit

from aiohttp import web


@contextmanager
def _in_a_thread(serving):
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield asyncio.run_coroutine_threadsafe(serving.__aenter__(), loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(serving.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class Proxy:
    """Forwards requests and tunnels CONNECT, to loopback only. `heads` has how each connection began."""

    def __init__(self, login):
        self.heads, self._login, self._tasks = [], login, []

    @property
    def request_lines(self):
        return [head.partition(" HTTP/")[0] for head in self.heads]

    @asynccontextmanager
    async def serving(self):
        async with await asyncio.start_server(self._forward, "127.0.0.1", 0) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            yield self
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _forward(self, reader, writer):
        self._tasks.append(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            self.heads.append(head)
            method, address, rest = head.split(" ", 2)
            parts = urlsplit(f"//{address}" if method == "CONNECT" else address)
            assert parts.hostname == "127.0.0.1"
            if self._login and f"Basic {base64.b64encode(self._login.encode()).decode()}" not in head:
                writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            else:
                far_reader, far_writer = await asyncio.open_connection(parts.hostname, parts.port)
                if method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                else:
                    far_writer.write(
                        f"{method} {parts._replace(scheme='', netloc='').geturl()} {rest}".encode()
                    )
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
        writer.close()


async def _copy(reader, writer):
    try:
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)
    finally:
        writer.close()


def running_proxy(login=None):
    """`login` is the "user:password" that it demands."""
    return _in_a_thread(Proxy(login).serving())


def serving_tls(app, folder):
    """Gives the address. The certificate, which nobody trusts, is `folder / "cert.pem"`."""
    key, certificate = folder / "key.pem", folder / "cert.pem"
    making = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    )
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*making.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    @asynccontextmanager
    async def serving():
        runner = web.AppRunner(app, shutdown_timeout=0.05)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
        yield f"https://127.0.0.1:{runner.addresses[0][1]}"
        await runner.cleanup()

    return _in_a_thread(serving())
