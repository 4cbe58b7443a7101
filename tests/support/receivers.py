"""Small servers on loopback that stand in for other systems."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

import httpx


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: httpx.Headers
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Receiver:
    """Answers each call with `answer(call)`: an httpx.Response, or None to hang up."""

    answer: object
    port: int = 0
    tls: object = None
    calls: list = field(default_factory=list)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def start(self):
        self.server = _Server(("127.0.0.1", self.port), _Handler)
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        self.server.receiver, self.port = self, self.server.server_address[1]
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


@contextmanager
def receiving(answer=lambda call: httpx.Response(204), **options):
    receiver = Receiver(answer, **options)
    receiver.start()
    try:
        yield receiver
    finally:
        receiver.stop()


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = httpx.Headers(self.headers.items())
        call = Call(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
        self.server.receiver.calls.append(call)
        if reply := self.server.receiver.answer(call):
            with suppress(ConnectionError):
                self.send_response(reply.status_code)
                for name, value in reply.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for chunk in reply.stream:
                    self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
