import socket

import pytest
from aiohttp import web

from callsheet.services.lanes.addresses import Address, probe
from callsheet.services.lanes.templates import fill_command, fill_value


def at(bind, port):
    return Address(bind, port, reservation=None)


def test_only_a_2xx_is_healthy(serve):
    async def answer(request):
        return web.Response(status=int(request.match_info["status"]))

    app = web.Application()
    app.router.add_get("/{status}", answer)
    address = at("127.0.0.1", int(serve(app).rpartition(":")[2]))
    assert [probe(address, health, 30) for health in ("/204", "tcp", "/302", "/503")] == [
        *(None, None, "GET /302 answers 302", "GET /503 answers 503")
    ]


def test_a_server_that_never_answers_is_not_healthy():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "timed out" in probe(at(*silent.getsockname()), "/health", 0.05)


@pytest.mark.parametrize(("bind", "url"), [("0.0.0.0", "http://127.0.0.1:80"), ("::", "http://[::1]:80")])
def test_a_service_on_every_interface_is_reached_on_loopback(bind, url):
    assert at(bind, 80).url == url


@pytest.mark.parametrize(
    ("command", "filled"),
    [
        ("x --xml={junit}", "x --xml='/my files/j.xml'"),
        ("x \"{junit}\" '{junit}'", "x '/my files/j.xml' '/my files/j.xml'"),
        ("""x '{"port": "{port}"}' ${port} {print}""", """x '{"port": "80"}' ${port} {print}"""),
    ],
)
def test_a_placeholder_is_one_word_and_other_braces_stay(command, filled):
    assert fill_command(command, {"junit": "/my files/j.xml", "port": "80"}) == filled


def test_a_filled_value_is_not_filled_again():
    assert fill_value("${A} {port} {x}", {"port": "${A}"}, lambda name: "{port}") == "{port} ${A} {x}"
