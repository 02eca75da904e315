import http.client
import json
import re
import socket
import subprocess
import sys

import pytest

from callsheet_sample.__main__ import main


@pytest.mark.parametrize("stop", [lambda process: process.stdin.close(), subprocess.Popen.terminate])
def test_it_announces_serves_and_stops(stop):
    command = [sys.executable, "-m", "callsheet_sample", "--port", "0", "--exit-with-stdin"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        port = re.fullmatch(r"listening on http://127\.0\.0\.1:(\d+)\n", process.stdout.readline())[1]
        connection = http.client.HTTPConnection("127.0.0.1", int(port))
        connection.request("GET", "/health")
        assert connection.getresponse().status == 200
        stop(process)
        assert (process.wait(60), process.stderr.read()) == (0, "")
        connection.close()


def test_a_port_in_use_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit) as ended:
        main(["--port", str(taken.getsockname()[1])])
    (line,) = capsys.readouterr().err.splitlines()
    assert ended.value.code == 2
    assert "in use" in line


@pytest.mark.parametrize(
    "flags", ["--port 70000", "--delay nan", "--delay soon", "--fault nope", "--llm localhost"]
)
def test_a_bad_flag_is_named(flags, capsys):
    with pytest.raises(SystemExit) as ended:
        main(flags.split())
    assert ended.value.code == 2
    assert f"argument {flags.split()[0]}" in capsys.readouterr().err


def test_printing_the_tools(capsys):
    main(["--print-tools"])
    tools = {tool["function"]["name"]: tool["function"] for tool in json.loads(capsys.readouterr().out)}
    assert tools["set_timer"]["parameters"]["required"] == ["duration_seconds"]
