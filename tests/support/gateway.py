"""A stand-in for what sits between a client and the registry: a proxy, TLS, a path prefix, or trouble."""

import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


@dataclass(frozen=True)
class Lost:
    """An answer for `gateway`: the registry gets the request, and the client only this status, or nothing."""

    status: int | None = None


@contextmanager
def gateway(upstream, *, prefix="", tls=None, answers=(), on_headers=lambda headers: None):
    """Yields its address and the requests that it saw. It gives `answers` first, then forwards.

    The request for the registry's version, which comes before a change, gets no such answer and is not listed.
    """
    seen = []
    answers = list(answers)

    class Handler(BaseHTTPRequestHandler):
        def handle_request(self):
            if self.path.endswith("/api/v1/client"):
                self.reply(*(self.forward(b"") if upstream else (200, {}, b"")))
                return
            seen.append((self.path, dict(self.headers)))
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = answers.pop(0) if answers else None
            if isinstance(answer, Lost):
                self.forward(body)
                if answer.status:
                    self.reply(answer.status, {}, b"")
            else:
                self.reply(*(answer or self.forward(body)))

        def forward(self, body):
            path = urllib3.util.parse_url(self.path).request_uri.removeprefix(prefix)
            sent = dict(self.headers) | ({"X-Forwarded-Proto": "https"} if tls else {})
            response = urllib3.request(
                self.command, upstream() + path, body=body, headers=sent, redirect=False
            )
            response.headers.discard("Transfer-Encoding")  # the body has been put together
            on_headers(response.headers)
            return response.status, response.headers, response.data

        def reply(self, status, headers, data):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_request

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        with serving(server):
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_address[1]}{prefix}", seen


@contextmanager
def slow_server(start, piece, *, count, pause=0.02):
    """Answers anything with `start`, then `count` pieces. Yields its host and port, and an event for the last piece."""
    finished = threading.Event()
    closing = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(65_536)
                self.request.sendall(start)
                for _ in range(count):
                    if closing.wait(pause):
                        return
                    self.request.sendall(piece)
                finished.set()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server, serving(server):
        try:
            yield f"127.0.0.1:{server.server_address[1]}", finished
        finally:
            closing.set()


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
