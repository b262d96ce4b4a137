"""Let in only the account that started the dashboard, or whoever has its token."""

import os
import secrets
import socket
import sys
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

Address = tuple[str, int]

SOCKET_TABLES = {Path("/proc/net/tcp"): b"", Path("/proc/net/tcp6"): bytes(10) + b"\xff\xff"}
ESTABLISHED = "01"
REFUSAL = (
    "This dashboard belongs to the account that started it. If that is you, open the address with "
    "a token that `ctcore dashboard` printed."
)


class OwnerOnly:
    """A token in the address is exchanged for a cookie, so that it stays out of the page."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token
        # A browser shares its cookies between the ports of a host.
        self.cookie = f"ctcore-{secrets.token_hex(4)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._answerer(scope)(scope, receive, send)

    def _answerer(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self.app
        request = HTTPConnection(scope)
        if scope["type"] == "http" and self._is_token(request.query_params.get("token")):
            response = RedirectResponse("/", status_code=303)
            response.set_cookie(self.cookie, self.token, httponly=True, samesite="lax")
            return response
        if self._is_token(request.cookies.get(self.cookie)) or _from_owner(request):
            return self.app
        return PlainTextResponse(REFUSAL, 403) if scope["type"] == "http" else WebSocketClose()

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self.token.encode())


def _from_owner(request: HTTPConnection) -> bool:
    # Uvicorn takes the client's address from this header, which anyone can write.
    if sys.platform != "linux" or "x-forwarded-for" in request.headers or not request.client:
        return False
    return account_of(request.client, request.scope["server"]) == os.geteuid()


def account_of(client: Address, server: Address) -> int | None:
    """The user id that holds the client's end of a loopback connection, by Linux's own table."""
    for table, prefix in SOCKET_TABLES.items():
        try:
            ends = [_as_listed(prefix, address) for address in (client, server)]
            rows = table.read_text(encoding="ascii").splitlines()
        except OSError:
            continue
        for fields in (row.split() for row in rows if ends[0] in row):
            # A socket that was closed is listed as root's, with no inode.
            if fields[1:4] == [*ends, ESTABLISHED] and fields[9] != "0":
                return int(fields[7])
    return None


def _as_listed(prefix: bytes, address: Address) -> str:
    packed = prefix + socket.inet_aton(address[0])
    parts = (int.from_bytes(packed[i : i + 4], sys.byteorder) for i in range(0, len(packed), 4))
    return "".join(f"{part:08X}" for part in parts) + f":{address[1]:04X}"
