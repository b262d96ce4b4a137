"""The guards of the server that these tests start on loopback."""

import http.client
import os
import re
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import psutil
import pytest

from ctcore.cli import main
from tests.browser import driver
from tests.intake.support import CLEAN

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}

NOBODY = 65534
# The module loads its codec before the process gives up the right to read Python's own files.
AS_ANOTHER_ACCOUNT = f"""
import encodings.idna, http.client, os, sys
os.setuid({NOBODY})
for path, headers in (("/", {{}}), ("/_stcore/stream", {HANDSHAKE}), ("/media/a.csv", {{}})):
    connection = http.client.HTTPConnection(sys.argv[1])
    connection.request("GET", path, headers=headers)
    print(connection.getresponse().status)
"""
# As on a system that cannot tell who is connecting. What it prints goes to a file.
UNKNOWING = (
    "import sys; from dashboard import access; access.SOCKET_TABLES.clear(); "
    "sys.stdout = open(sys.argv.pop(1), 'w'); from ctcore.cli import main; main()"
)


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
        tuple(own.laddr)
        for child in psutil.Process().children(recursive=True)
        if f"--port={urlsplit(server).port}" in child.cmdline()
        for own in child.net_connections()
        if own.status == psutil.CONN_LISTEN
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


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs a second account")
def test_another_account_gets_no_page_socket_or_download(server):
    command = [sys.executable, "-c", AS_ANOTHER_ACCOUNT, urlsplit(server).netloc]
    assert subprocess.check_output(command, text=True).split() == ["403"] * 3
    assert ask(server, "/media/a.csv", {}).status == 404


def test_a_forwarded_request_is_not_taken_for_the_owners(server):
    with socket.create_connection(("127.0.0.1", urlsplit(server).port)) as owners:
        forwarded = {"X-Forwarded-For": f"127.0.0.1:{owners.getsockname()[1]}"}
        assert ask(server, "/", forwarded).status == 403


def test_where_the_account_is_unknown_the_printed_token_lets_the_owner_in(browser, tmp_path):
    port, printed, home = driver.free_port(), tmp_path / "printed.txt", tmp_path / "home"
    command = [
        sys.executable,
        "-c",
        UNKNOWING,
        printed,
        "dashboard",
        f"--port={port}",
        "--no-browser",
    ]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env=os.environ | {"CTCORE_HOME": str(home)}) as process:
        try:
            deadline = time.monotonic() + driver.PATIENCE
            while not printed.exists() or "token=" not in printed.read_text():
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            assert [ask(url, path, {}).status for path in ("/", "/?token=wrong")] == [403, 403]
            assert ask(url, "/_stcore/stream", HANDSHAKE).status == 403
            with driver.visit(browser, url, home) as app:
                app.page.goto(re.search(r"\S+token=\S+", printed.read_text())[0])
                app.see("1GB per file")
                assert "token" not in app.page.url
                app.upload(CLEAN)
                app.see("24 patients, 16 events")
        finally:
            process.kill()


def test_the_browser_is_told_to_reach_nothing_else(server):
    policy = ask(server, "/", {}).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'")
    assert "http" not in policy
    assert "*" not in policy


def test_an_impossible_port_is_refused(capsys):
    assert main(["dashboard", "--port=70000"]) == 2
    assert "70000" in capsys.readouterr().err
