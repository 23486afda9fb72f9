"""Listening on loopback, and letting in only the browser that was given the address."""

import secrets
import socket
import webbrowser
from contextlib import closing
from pathlib import Path
from threading import Thread

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from covey._errors import CoveyError
from covey.app import _home_pages, _study_pages, _table_pages
from covey.app._library import Library
from covey.app._processes import Processes
from covey.app._web import Site, not_found, page

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def run_server(folder: Path, *, port: int, browser: bool, jobs: int) -> None:
    library = Library.open(folder)
    with _listen(port) as listener, closing(Processes(jobs)) as processes:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(32)
        routes = [*_home_pages.ROUTES, *_table_pages.ROUTES, *_study_pages.ROUTES]
        static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
        app = Starlette(routes=[*routes, static], exception_handlers={404: not_found})
        app.state.site = Site(library, processes)
        address = f"http://{LOOPBACK}:{port}/?token={token}"
        print(f"covey is at {address}", flush=True)
        print(f"Studies are kept in {library.root}. Leave this window open; Ctrl-C stops the app.")
        if browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            _Gate(app, port, token),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise CoveyError(
            f"Port {port} is in use or not allowed. Choose another, or leave --port out."
        ) from error


class _Gate:
    """Other users of this machine lack the token, and websites have another Host or Origin."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = f"{LOOPBACK}:{port}", f"localhost:{port}"
        self._cookie = f"covey-{port}"  # cookies do not tell ports apart

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        handler = self._answer_at_the_gate(Request(scope)) or self._app
        await handler(scope, receive, send_with_headers)

    def _answer_at_the_gate(self, request: Request) -> Response | None:
        host = request.headers.get("host")
        is_ours = request.headers.get("origin", f"http://{host}") == f"http://{host}"
        is_ours &= request.headers.get("sec-fetch-site", "none") in ("none", "same-origin") or (
            request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
        )
        if host not in self._hosts or not is_ours:
            return page("refused.html", 403, message="covey answers only its own pages.")
        if self._is_token(request.query_params.get("token")):
            welcome = RedirectResponse("/", 303)
            # Lax, as the address may be clicked in another page. No GET changes anything.
            welcome.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return welcome
        if not self._is_token(request.cookies.get(self._cookie)):
            advice = "Open the address that covey app printed in its window, token included."
            return page("refused.html", 403, message=advice)
        return None

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._token.encode())
