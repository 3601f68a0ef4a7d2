"""A model hub on loopback that serves a tiny model, and can cut or stall the transfer of its graph."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GRAPH = "onnx/model_quantized.onnx"


class Hub(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = _tiny_model()
        self.trouble = ""
        """`cut`, `stall`, or nothing."""
        self.halfway, self.closing = threading.Event(), threading.Event()


@contextmanager
def running_hub() -> Iterator[Hub]:
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_HEAD(self) -> None:
        self._begin()

    def do_GET(self) -> None:
        body = self._begin()
        if not (self.server.trouble and self.path.endswith(GRAPH)):
            self.wfile.write(body)
            return
        self.wfile.write(body[: len(body) // 2])
        self.server.halfway.set()
        if self.server.trouble == "stall":
            self.server.closing.wait()

    def log_message(self, *_: object) -> None:
        """Keeps the report readable."""

    def _begin(self) -> bytes:
        name = self.path.partition("/resolve/")[2].partition("/")[2]
        body = self.server.files.get(name, b"")
        # The hub names a large file by its SHA-256, and a small one as git does.
        digest = hashlib.sha256(body) if name == GRAPH else hashlib.sha1(b"blob %d\0%s" % (len(body), body))
        self.send_response(200 if body else 404)
        self.send_header(*(("ETag", f'"{digest.hexdigest()}"') if body else ("X-Error-Code", "EntryNotFound")))
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body


def _tiny_model() -> dict[str, bytes]:
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper

    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["hidden"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("hidden", TensorProto.FLOAT, [1, None, 8])],
        [numpy_helper.from_array(np.ones((50_000, 8), "f"), "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    words = {"type": "WordLevel", "vocab": {"[UNK]": 0}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": words}
    return {GRAPH: model.SerializeToString(), "tokenizer.json": json.dumps(tokenizer).encode()}
