"""A model on loopback that answers each request with the next step of a script."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from clients.drivers import Driver
from clients.script import ANSWER, Step

SUMMARY = "So far, some files were read and one was edited."
_FEW_TOKENS, _TOO_MANY_TOKENS = 5_000, 900_000


class Model:
    def __init__(self, driver: Driver, steps: list[Step]) -> None:
        self._driver, self._steps = driver, steps
        self.requests: list[dict] = []
        """Those of the agent's own turns. Request N + 1 holds the result of step N."""

    def events(self, request: dict) -> list[dict]:
        if "responseJsonSchema" in request.get("generationConfig", ()):
            # Gemini CLI asks whether the agent is in a loop, and retries for minutes unless the answer is JSON.
            return self._driver.saying('{"unproductive_state_confidence": 0}', _FEW_TOKENS)
        if self._driver.is_aside(request):
            return self._driver.saying(SUMMARY, _FEW_TOKENS)
        turn = len(self.requests)
        self.requests.append(request)
        if turn >= len(self._steps):
            return self._driver.saying("Nothing to add.", _FEW_TOKENS)
        step = self._steps[turn]
        if step.kind == "answer":
            return self._driver.saying(ANSWER, _FEW_TOKENS)
        return self._driver.calling(step, f"call_{turn}", _TOO_MANY_TOKENS if step.fills_context else _FEW_TOKENS)

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Gives its address."""
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                events = model.events(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                if self.path.endswith(":generateContent"):
                    kind, body = "application/json", json.dumps(events[0])
                else:
                    kind, body = "text/event-stream", "".join(f"data: {json.dumps(one)}\n\n" for one in events)
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}"
            server.shutdown()
