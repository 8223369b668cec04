"""An HTTP server in a thread, which notes the statements that it is sent."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


class LoopbackWarehouse:
    """A subclass answers with a status, and JSON or bytes."""

    def __init__(self):
        self.statements = []
        #: A statement that holds one of these is refused.
        self.forbidden = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.warehouse = self
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def note(self, statement):
        self.statements.append(statement)
        if any(text.lower() in statement.lower() for text in self.forbidden):
            raise PermissionError("Access denied")

    def respond(self, path, query, headers, body):
        with self._lock:
            self.headers = dict(headers)
            return self.answer(path, query, body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        query = dict(parse_qsl(url.query))
        respond = self.server.warehouse.respond
        status, answer = respond(unquote(url.path), query, self.headers, body.decode())
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        if not isinstance(answer, bytes):
            self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass
