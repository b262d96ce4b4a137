"""The guards of the server that these tests start on loopback."""

import http.client
from urllib.parse import urlsplit

import psutil
import pytest

from ctcore.cli import main

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def ask(server, path, headers):
    connection = http.client.HTTPConnection(urlsplit(server).netloc)
    try:
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response
    finally:
        connection.close()


def test_it_listens_on_loopback_only(server):
    listening = {
        tuple(socket.laddr)
        for child in psutil.Process().children(recursive=True)
        if f"--port={urlsplit(server).port}" in child.cmdline()
        for socket in child.net_connections()
        if socket.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", urlsplit(server).port)}


@pytest.mark.parametrize(
    ("headers", "welcome"),
    [
        ({"Host": "localhost:8501"}, True),
        ({"Host": "127.0.0.1:8501", "Origin": "http://127.0.0.1:8501"}, True),
        ({"Host": "clinic.invalid"}, False),
        ({"Host": "localhost.clinic.invalid:8501"}, False),
        ({"Host": "localhost:8501", "Origin": "http://localhost:3000"}, False),
    ],
)
def test_only_local_names_and_its_own_pages_are_answered(server, headers, welcome):
    assert ask(server, "/", headers).status == (200 if welcome else 403)
    assert ask(server, "/_stcore/stream", HANDSHAKE | headers).status == (101 if welcome else 403)


def test_the_browser_is_told_to_reach_nothing_else(server):
    policy = ask(server, "/", {}).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'")
    assert "http" not in policy
    assert "*" not in policy


def test_an_impossible_port_is_refused(capsys):
    assert main(["dashboard", "--port=70000"]) == 2
    assert "70000" in capsys.readouterr().err
