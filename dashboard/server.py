"""Serve the dashboard to its owner, on this computer and no other."""

import os
import secrets
import sys
import tempfile
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ctcore.intake.limits import LIMITS, MEGABYTE
from dashboard.access import OwnerOnly

LOCAL_HOSTS = ("localhost", "127.0.0.1")

# The browser itself then refuses to load from, or send to, anywhere else.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"

# These win over a user's own Streamlit settings and environment variables.
CONFIG = {
    "server.address": "127.0.0.1",
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": LIMITS["bytes"] // MEGABYTE,
    "server.showEmailPrompt": False,
    "browser.gatherUsageStats": False,
    "browser.serverAddress": "127.0.0.1",
    "client.showErrorDetails": "type",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.disableWidgetStateDuplicationWarning": True,  # a kept choice overrides a default
    # After quick clicks, the server can name a message that the browser has since dropped, and the
    # page freezes. So only those as large as the networks' library are cached, and for longer.
    "global.minCachedMessageSize": 400_000.0,
    "global.maxCachedMessageAge": 20,
    "logger.hideWelcomeMessage": True,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,  # a full collection after each click is slow once torch is in
    "theme.light.primaryColor": "#00785A",
    "theme.dark.primaryColor": "#009E73",
    "theme.headingFontSizes": ["2rem", "1.5rem", "1.25rem"],
}


class LocalOnly:
    """Refuse a request made under another host name, or by a page from another origin.

    Streamlit checks the host of WebSockets only, and judges a foreign origin by asking an outside
    service for this computer's public address. Refusing here comes before both.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or _is_local(Headers(scope=scope)):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = PlainTextResponse("Open the dashboard at localhost.", status_code=403)
            await refusal(scope, receive, send)


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "")
    own_origin = f"http://{host}"
    return host.partition(":")[0] in LOCAL_HOSTS and headers.get("origin", own_origin) == own_origin


def serve(*, port: int | None, open_browser: bool) -> None:
    token = secrets.token_urlsafe(24)

    @asynccontextmanager
    async def announced(_: st.App) -> AsyncIterator[None]:
        address = f"http://127.0.0.1:{st.get_option('server.port')}/"
        with_token = f"{address}?token={token}"
        if sys.platform == "linux":
            print(f"The dashboard is at {address}\nThrough a tunnel: {with_token}", flush=True)
        else:
            print(f"The dashboard is at {with_token}", flush=True)
        with tempfile.TemporaryDirectory() as private:
            if open_browser:
                _open(address, with_token, Path(private))
            yield

    guards = [Middleware(LocalOnly), Middleware(OwnerOnly, token=token)]
    app = st.App(Path(__file__).with_name("app.py"), lifespan=announced, middleware=guards)
    app.run(config=CONFIG | ({} if port is None else {"server.port": port}))


def _open(address: str, with_token: str, private: Path) -> None:
    """Other accounts can read a browser's command line, so the token goes by a private file."""
    if sys.platform != "linux":
        page = private / "dashboard.html"
        page.write_text(f'<meta http-equiv="refresh" content="0;url={with_token}">', "utf-8")
        address = page.as_uri()
    elif not {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        return  # a text browser would take over the terminal
    threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
