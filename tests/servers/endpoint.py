"""A scriptable HTTP endpoint on loopback that records its requests."""

import json
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.servers.certificates import server_context, write_certificates
from tests.servers.programs import HOST


@dataclass(frozen=True)
class Request:
    method: str
    path: str  # as sent, with its query
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: object = b""  # bytes and text go as they are, anything else as JSON
    headers: dict[str, str] = field(default_factory=dict)
    drop: bool = False  # hang up without a word
    delay: float = 0  # seconds before the answer
    drip: float = 0  # seconds between its bytes


class Endpoint:
    """Gives the replies passed to `script` in turn, then `default`: a Reply or a function."""

    def __init__(self, default: Reply | Callable[[Request], Reply] | None = None, tls=False):
        self.default = default or Reply()
        self.requests: list[Request] = []
        self.ca_file = None
        self.closing = threading.Event()
        self._tls = tls
        self._script = deque()

    def __enter__(self):
        self._stack = ExitStack()
        server = self._stack.enter_context(_Server((HOST, 0), _Handler))
        server.endpoint = self
        if self._tls:
            folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            self.ca_file, key = write_certificates(folder)
            server.socket = server_context(key).wrap_socket(
                server.socket, server_side=True, do_handshake_on_connect=False
            )
        self.url = f"{'https' if self._tls else 'http'}://{HOST}:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self._stack.callback(server.shutdown)
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._stack.close()

    def script(self, *replies: Reply | int) -> None:
        self._script.extend(Reply(one) if isinstance(one, int) else one for one in replies)

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        with suppress(IndexError):
            return self._script.popleft()
        return self.default(request) if callable(self.default) else self.default


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(OSError):  # clients are killed, give up and distrust certificates
            super().handle()

    def _serve(self):
        endpoint = self.server.endpoint
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length or endpoint.closing.is_set():
            self.close_connection = True
            return
        reply = endpoint.answer(Request(self.command, self.path, self.headers, body))
        if reply.drop or endpoint.closing.wait(reply.delay):
            self.close_connection = True
            return
        data = _on_the_wire(reply)
        if self.command == "HEAD":
            data = data[: data.index(b"\r\n\r\n") + 4]
        step = 1 if reply.drip else len(data)
        for start in range(0, len(data), step):
            self.wfile.write(data[start : start + step])
            endpoint.closing.wait(reply.drip)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = _serve


def _on_the_wire(reply: Reply) -> bytes:
    body, headers = reply.body, dict(reply.headers)
    if not isinstance(body, bytes | str):
        body = json.dumps(body)
        headers.setdefault("Content-Type", "application/json")
    if isinstance(body, str):
        body = body.encode()
    headers["Content-Length"] = str(len(body))
    lines = [f"HTTP/1.1 {reply.status} Scripted", *(f"{k}: {v}" for k, v in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body
