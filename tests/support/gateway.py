"""A stand-in for what sits between a client and the registry: a proxy, TLS, a path prefix, or trouble."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3


@contextmanager
def gateway(upstream, *, prefix="", tls=None, answers=()):
    """Yields its address and the requests that it saw. It gives `answers` first, then forwards."""
    seen, answers = [], list(answers)

    class Handler(BaseHTTPRequestHandler):
        def handle_request(self):
            seen.append((self.path, dict(self.headers)))
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if answers:
                status, headers, data = answers.pop(0)
            else:
                path = urllib3.util.parse_url(self.path).request_uri.removeprefix(prefix)
                sent = dict(self.headers) | ({"X-Forwarded-Proto": "https"} if tls else {})
                options = {"body": body, "headers": sent, "redirect": False}
                response = urllib3.request(self.command, upstream() + path, **options)
                status, headers, data = response.status, response.headers, response.data
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = handle_request

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}{prefix}", seen
        server.shutdown()
