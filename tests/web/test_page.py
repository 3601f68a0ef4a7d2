"""The page's guard, its command, and its drift section."""

import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from browsing import served
from playwright.sync_api import expect
from support import note_file

from codemoor.web import actions, inbox

MARKUP = "<img src=x onerror=alert(1)>"


class Client:
    def __init__(self, address):
        self.address = urlsplit(address)
        self.cookie = self.ask("GET", f"/drift?{self.address.query}").getheader("Set-Cookie")

    def ask(self, method, path, form=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.address.port)
        connection.request(method, path, form, {name.replace("_", "-"): value for name, value in headers.items()})
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        connection.close()
        return reply

    def ask_signed_in(self, *arguments, **headers):
        return self.ask(*arguments, Cookie=self.cookie.partition(";")[0], **headers)


def test_only_the_printed_address_gets_in(payments):
    with served(payments) as address:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{43}", address)
        client = Client(address)
        port = client.address.port
        assert "HttpOnly; SameSite=Strict" in client.cookie
        for path in ("/", "/drift", "/static/base.css", "/?token=wrong", "/?token=%FF%00"):
            refused = client.ask("GET", path)
            assert (refused.status, refused.getheader("Set-Cookie")) == (401, None)
        statuses = [
            client.ask_signed_in("GET", "/drift", **headers).status
            for headers in (
                {},
                {"Host": f"localhost:{port}"},
                {"Host": f"rebound.test:{port}"},
                {"Origin": "http://other.test"},
                {"Origin": f"http://127.0.0.1:{port + 1}"},
                {"Origin": "null"},
                {"Sec_Fetch_Site": "same-site"},
            )
        ]
        assert statuses == [200, 200, 421, 403, 403, 403, 403]
        for path, status in {"/drift": 200, "/nowhere": 404, "/static/../guard.py": 404}.items():
            reply = client.ask_signed_in("GET", path)
            assert reply.status == status
            assert reply.getheader("Content-Security-Policy").startswith("default-src 'none'; script-src 'self';")


def test_no_form_acts_without_its_token(payments):
    note = payments.json("memorize", "legacy_settle is called by the cron")["memory"]["id"]
    paths = [re.sub(r"\{.*?\}", note, one.path) for one in (*actions.ROUTES, *inbox.ROUTES) if "POST" in one.methods]
    assert paths
    with served(payments) as address:
        client = Client(address)
        for form in ("", urlencode({"csrf": "wrong", "id": note})):
            assert {client.ask_signed_in("POST", path, form).status for path in paths} == {403}
    assert payments.json("show", note)["state"] == "current"


def test_a_port_in_use_is_named(repo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = repo.run("ui", "--no-open", "--port", str(taken.getsockname()[1]))
    assert (done.returncode, done.stdout) == (2, "")
    assert "the port is in use" in done.stderr


def test_drift_shows_both_sides_as_text_and_the_keyboard_reaches_it(repo, visit):
    repo.write(".env.example", "DATABASE_URL=\n")
    repo.write("app.js", f'render("{MARKUP}", process.env.DATABASE_URI);\n')
    tab = visit(repo, color_scheme="dark")
    assert "token" not in tab.url
    tab.keyboard.type("gd")
    expect(tab.locator("article h2")).to_contain_text("DATABASE_URI. Did you mean DATABASE_URL?")
    expect(tab.locator("figcaption .path")).to_have_text(["app.js", ".env.example"])
    expect(tab.locator(".line.marked")).to_contain_text(MARKUP)
    dark = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    tab.get_by_label("Switch between light and dark").click()
    repo.write(".env.example", "DATABASE_URI=\n")
    tab.reload()
    expect(tab.get_by_text("No drift found")).to_be_visible()
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") != dark


def test_a_private_key_is_masked_wherever_the_lines_shown_begin(repo):
    key = "-----BEGIN PRIVATE KEY-----\n" + f"{'MIIEvQ' * 10}\n" * 5 + "-----END PRIVATE KEY-----"
    body = f' old = """{key}"""\n URL = os.environ["DB_URL"]\n new = """{key}"""\n'
    repo.write("settings.py", f"import os\ndef keys():\n{body}")
    repo.write(".env.example", "PORT=1\n")
    with served(repo) as address:
        client = Client(address)
        pages = [client.ask_signed_in("GET", path).text for path in ("/drift", "/map?node=settings.py::keys")]
    for page in pages:
        assert "MIIEvQ" not in page
        assert re.search(r"\b10\s+URL = os.environ", re.sub(r"<[^>]*>", " ", page))


def test_a_secret_written_into_a_title_by_hand_is_masked_in_the_long_lists(repo, project):
    repo.write("pay.py", "def retry():\n    return 3\n")
    repo.commit()
    file = note_file(project.memorize("Retries use TOKEN", anchors="retry").memory.id)
    file.write_text(file.read_text().replace("TOKEN", "ghp_" + "a1B2c3" * 6))
    repo.write("pay.py", "")
    with served(repo) as address:
        client = Client(address)
        for page in (client.ask_signed_in("GET", path).text for path in ("/", "/map")):
            assert "Retries use" in page
            assert "a1B2c3" not in page
