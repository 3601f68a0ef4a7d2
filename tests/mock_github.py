"""A loopback server that answers as GitHub's REST API is documented to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs

PATCH = "@@ -1 +1 @@\n+// We chose this patch line because it must never be kept."
WRITTEN = "2026-03-04T05:06:07Z"


def said(body, login="ana", **fields):
    return {"body": body, "user": {"login": login, "type": "User"}, "author_association": "MEMBER"} | fields


class MockGitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.resources = {}
        self.requests = []
        """The path and the headers of each."""
        self.faults = {}
        """By the end of a path: the status, headers and body of replies that come before the proper one."""
        self.page_size = 100
        self.hangs = False
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def thread(self, number, body, comments=(), reviews=(), review_comments=(), files=None, repository="acme/payments"):
        """A pull request when it has `files`, else an issue. Texts stand for whole comments."""
        page = f"https://github.com/{repository}/{'issues' if files is None else 'pull'}/{number}"
        issue, pull = (f"/repos/{repository}/{kind}/{number}" for kind in ("issues", "pulls"))
        ids = count(1)

        def listed(items, fragment, **fields):
            whole = [said(item) if isinstance(item, str) else item for item in items]
            return [{"id": (at := next(ids)), "html_url": f"{page}#{fragment}{at}"} | fields | one for one in whole]

        self.resources[issue] = said(body, number=number, title="A title", html_url=page, created_at=WRITTEN)
        self.resources[f"{issue}/comments"] = listed(comments, "issuecomment-", created_at=WRITTEN)
        if files is not None:
            self.resources[issue]["pull_request"] = {"html_url": page}
            self.resources[f"{pull}/reviews"] = listed(reviews, "pullrequestreview-", submitted_at=WRITTEN)
            self.resources[f"{pull}/comments"] = listed(
                review_comments, "discussion_r", created_at=WRITTEN, diff_hunk=PATCH
            )
            self.resources[f"{pull}/files"] = [
                {"status": "modified", "patch": PATCH} | ({"filename": file} if isinstance(file, str) else file)
                for file in files
            ]
        return page

    def answer(self, target):
        path, _, query = target.partition("?")
        for end, replies in self.faults.items():
            if replies and path.endswith(end):
                return replies.pop(0)
        found = self.resources.get(path.removeprefix("/api/v3")) if path.startswith("/api/v3/") else None
        if found is None:
            return 404, {}, {"message": "Not Found", "status": "404"}
        if isinstance(found, dict):
            return 200, {}, found
        asked = {name: int(values[0]) for name, values in parse_qs(query).items()}
        size, page = min(asked.get("per_page", 30), self.page_size), asked.get("page", 1)
        pages = {"prev": page > 1 and page - 1, "next": page * size < len(found) and page + 1}
        links = [f'<{self.url}{path}?per_page={size}&page={to}>; rel="{name}"' for name, to in pages.items() if to]
        return 200, {"Link": ", ".join(links)}, found[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        if self.server.hangs:
            self.server.stopped.wait()
        status, headers, body = self.server.answer(self.path)
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass
