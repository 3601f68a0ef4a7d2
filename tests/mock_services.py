"""A loopback server that answers as Voyage's reranker and as an OpenAI-compatible embedder do."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

VOYAGE_KEY = "pa-made-up-key"
TOPICS = (("car", "automobile"), ("invoice", "bill"), ("webhook", "callback"))


class Request(NamedTuple):
    path: str
    authorization: str | None
    body: dict


class MockService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.times = [], []
        self.reply = None
        """A status and a body, in place of the proper answer."""
        self.refusals = []
        """For each of the next requests, a status and a `Retry-After`; or None, for the proper answer."""
        self.alter = lambda data: data[::-1]
        self.most_inputs = 2048
        self.hangs = lambda body: False
        self.width, self.shift = 8, 0
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def inputs(self):
        return [text for request in self.requests for text in request.body["input"]]

    def answer(self, request):
        if request.path == "/v1/embeddings":
            data = [{"index": at, "embedding": self._vector(text)} for at, text in enumerate(request.body["input"])]
            if len(data) > self.most_inputs:
                return 400, {"error": {"message": "batch size is invalid"}}
            return 200, {"data": self.alter(data)}
        if request.path != "/v1/rerank":
            return 404, {"detail": "Not Found"}
        if not (request.authorization or "").endswith(VOYAGE_KEY):
            return 401, {"detail": "Provided API key is invalid."}
        documents = request.body["documents"]
        data = [{"index": at, "relevance_score": 0.9 if "jitter" in text else 0.1} for at, text in enumerate(documents)]
        return 200, {"data": sorted(data, key=lambda one: -one["relevance_score"]), "usage": {"total_tokens": 1}}

    def _vector(self, text):
        topic = next((at for at, words in enumerate(TOPICS) if any(word in text for word in words)), len(TOPICS))
        return [3.0 * (at == topic + self.shift) for at in range(self.width)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        request = Request(self.path, self.headers["Authorization"], body)
        self.server.requests.append(request)
        self.server.times.append(time.time())
        if self.server.hangs(body):
            self.server.stopped.wait()
        status, reply = self.server.reply or self.server.answer(request)
        retry_after = "0"
        if self.server.refusals and (refusal := self.server.refusals.pop(0)):
            (status, retry_after), reply = refusal, [{"error": {"message": "Slow down"}}]
        with suppress(OSError):
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass
