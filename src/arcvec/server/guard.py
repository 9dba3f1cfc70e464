"""What every request passes first: the token, the bound on requests in hand, and the cap on size."""

import asyncio
import hmac

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_UPLOAD_SECONDS = 60
_GUARDED = ("/models", "/process", "/api/")  # The rest is the page, the API's description and the health check.
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}  # As UDPipe sends it


def busy() -> Response:
    return PlainTextResponse("The server is busy; try again shortly.\n", 503, {"Retry-After": "1", **ANY_ORIGIN})


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, max_bytes: int, max_queue: int) -> None:
        self._app, self._token, self._max_bytes, self._room = app, token, max_bytes, max_queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(_GUARDED):
            await self._app(scope, receive, send)
        elif scope["method"] == "OPTIONS" and scope["path"] in ("/models", "/process"):
            # A browser asks this, without the token, before a page of another origin may send one.
            allowed = {"Access-Control-Allow-Headers": "Authorization", **ANY_ORIGIN}
            await Response(None, 204, allowed)(scope, receive, send)
        elif refusal := self._refusal(scope):
            await refusal(scope, receive, send)
        else:
            self._room -= 1
            try:
                await self._admit(scope, receive, send)
            finally:
                self._room += 1

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), (self._token or "").encode())
        if self._token and not (matches and scheme.lower() == "bearer"):
            challenge = {"WWW-Authenticate": "Bearer", **ANY_ORIGIN}
            return PlainTextResponse("This server needs a bearer token.\n", 401, challenge)
        length = headers.get("content-length", "")
        if max(len(scope["query_string"]), float(length) if length.isdecimal() else 0) > self._max_bytes:
            return self._too_large()
        return None if self._room else busy()

    def _too_large(self) -> Response:
        return PlainTextResponse(f"A request may have at most {self._max_bytes:,} bytes.\n", 413, ANY_ORIGIN)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The body is read here, since one that comes in chunks states no length."""
        body, more = bytearray(), True
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                while more and len(body) <= self._max_bytes:
                    if (message := await receive())["type"] != "http.request":
                        return
                    body += message.get("body", b"")
                    more = message.get("more_body", False)
        except TimeoutError:
            await PlainTextResponse("The request took too long to arrive.\n", 408)(scope, receive, send)
            return
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        await (self._app if len(body) <= self._max_bytes else self._too_large())(scope, replay, send)
