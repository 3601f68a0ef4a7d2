"""Decides which requests reach the page, and tells the browser what the page may do."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class PageGuard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        # Browsers share cookies between ports, and two projects may be open.
        self._cookie = f"codemoor-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = self._refusal(request)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if not refusal and "token" in request.query_params:
                    headers.append("Set-Cookie", f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return PlainTextResponse("This page answers at 127.0.0.1 alone. Open the address that was printed.", 421)
        # Another port of this machine is the same site to a browser, and would be sent the cookie.
        is_foreign = request.headers.get("sec-fetch-site") in ("same-site", "cross-site")
        if any(origin != f"http://{host}" for origin in request.headers.getlist("origin")) or (
            is_foreign and "token" not in request.query_params
        ):
            return PlainTextResponse("Other sites may not use this page. Open the address that was printed.", 403)
        if not is_same(request.query_params.get("token") or request.cookies.get(self._cookie, ""), self._token):
            return PlainTextResponse("Open the address that `codemoor ui` printed: it has a new token each time.", 401)
        return None
