"""Fetching, and its guard. The resolver is fake, and no connection leaves the test's own loopback server."""

import gzip
import socket
import ssl
import sys
import threading
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from support import configure

import codemoor
from codemoor import InputError
from codemoor.core import limits

TEXT = b"Refunds are settled nightly."


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages = {"/page": (200, {"Content-Type": "text/plain"}, TEXT)}
        self.requests, self.connections = [], []
        self.names = {"docs.test": ["127.0.0.1"], "inner.test": ["127.0.0.1"]}
        self.stopped = threading.Event()

    def url(self, path="/page", host="docs.test"):
        return f"http://{host}:{self.server_port}{path}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        with suppress(OSError):
            self.send_response(304 if self.headers.get("If-None-Match", 0) == headers.get("ETag") else status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            while body is None and not self.server.stopped.wait(0.05):
                self.wfile.write(b"drip ")
            self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    server = Site()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

    def resolve(host, port):
        if host in server.names:
            return server.names[host]
        return [found[4][0] for found in socket.getaddrinfo(host, port, flags=socket.AI_NUMERICHOST)]

    def connect(address, timeout, source_address):
        server.connections.append(address[0])
        if address != server.server_address:
            raise ConnectionRefusedError(0, "not the test's server")
        connection = socket.socket()
        connection.connect(address)
        return connection

    monkeypatch.setattr("codemoor.knowledge.fetch._resolve", resolve)
    monkeypatch.setattr(socket, "create_connection", connect)
    configure('knowledge_hosts = ["Docs.test"]')
    yield server
    server.stopped.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def read(site, repo):
    def read(url):
        with codemoor.open(repo.root) as project:
            return project.knowledge("read", source=url).text.strip()

    return read


def test_a_page_is_fetched_anonymously_through_redirects(site, read, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url("", "inner.test"))
    site.pages["/old%20caf%C3%A9"] = 301, {"Location": "/page", "Set-Cookie": "a=b"}, b""
    assert read(site.url("/old café#top")) == TEXT.decode()
    assert [path for path, _ in site.requests] == ["/old%20caf%C3%A9", "/page"]
    assert set(site.requests[1][1]) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.9", "192.168.1.1", "169.254.7.7", "100.64.0.1", "224.0.0.9"),
        *("::1", "::", "fe80::1%1", "fd00::1", "fec0::1", "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::1"),
    ],
)
def test_a_name_with_any_private_address_is_refused_before_connecting(address, site, read):
    site.names["mixed.test"] = ["93.184.216.34", address]
    with pytest.raises(InputError, match=r"private, loopback or link-local.*knowledge_hosts"):
        read(site.url(host="mixed.test"))
    assert site.connections == []


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "2130706433", "0x7f.1", "[::1]", "INNER.test.", "１２７.0.0.1"])  # noqa: RUF001
def test_no_spelling_of_loopback_gets_through(host, site, read):
    with pytest.raises(InputError, match="private, loopback or link-local"):
        read(site.url(host=host))
    assert site.connections == []


def test_the_address_that_was_checked_is_the_one_contacted(site, read):
    site.names["public.test"] = ["93.184.216.34"]
    with pytest.raises(InputError, match="could not be fetched"):
        read(site.url(host="public.test"))
    assert site.connections == ["93.184.216.34"]


def test_the_next_address_is_tried_and_the_request_keeps_the_name(site, read):
    site.names["docs.test"] = ["127.0.0.2", "127.0.0.1"]
    assert read(site.url()) == TEXT.decode()
    assert site.connections == ["127.0.0.2", "127.0.0.1"]
    assert site.requests[0][1]["Host"] == f"docs.test:{site.server_port}"


def test_a_certificate_must_be_trusted_and_must_name_the_host(site, read, tmp_path, monkeypatch):
    certificate = self_signed("docs.test", tmp_path / "docs.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    accept = site.get_request

    def accept_with_tls():
        connection, address = accept()
        return tls.wrap_socket(connection, server_side=True), address

    site.get_request = accept_with_tls
    configure('knowledge_hosts = ["docs.test", "inner.test"]')
    url = site.url().replace("http:", "https:")
    with pytest.raises(InputError, match="could not be fetched"):
        read(url)
    if sys.platform == "linux":  # Elsewhere the system's roots are not found through a variable.
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(InputError, match="Hostname mismatch"):
            read(url.replace("docs.test", "inner.test"))
        assert read(url) == TEXT.decode()


def self_signed(host, file):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={host}")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2099, 1, 1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False).sign(key, SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    file.write_bytes(signed.public_bytes(Encoding.PEM) + private)
    return file


def test_a_redirect_is_checked_like_the_first_address(site, read):
    site.pages["/inner"] = 302, {"Location": site.url(host="inner.test")}, b""
    site.pages["/file"] = 302, {"Location": "file:///notes.txt"}, b""
    with pytest.raises(InputError, match=r"inner\.test is a private"):
        read(site.url("/inner"))
    with pytest.raises(InputError, match="not an http or https URL"):
        read(site.url("/file"))
    assert [path for path, _ in site.requests] == ["/inner", "/file"]


def test_the_user_allows_a_host_and_a_repository_cannot(site, read, repo):
    repo.write(".codemoor.toml", 'knowledge_hosts = ["inner.test"]')
    configure(f'knowledge_hosts = ["inner.test:{site.server_port + 1}"]')
    with pytest.raises(InputError, match="knowledge_hosts"):
        read(site.url(host="inner.test"))
    configure(f'knowledge_hosts = ["inner.test:{site.server_port}"]')
    assert read(site.url(host="inner.test")) == TEXT.decode()


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ((401, {}, b""), "401.*that platform's own tool"),
        ((403, {}, b""), "403.*that platform's own tool"),
        ((404, {}, b""), "404. Check the address"),
        ((503, {}, b""), "503. Try again later"),
        ((302, {"Location": "/bad"}, b""), "more than 5 redirects"),
        ((302, {"Location": "http://[oops"}, b""), "redirects to something that is no address"),
        ((200, {"Content-Length": "99999999999"}, b""), "is over 1 MB"),
        ((200, {}, b"a" * 1_000_001), "is over 1 MB"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 30_000_000)), "is over 1 MB"),
        ((200, {"Content-Length": "500"}, TEXT), "cut short"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(TEXT)[:-9]), "could not be fetched"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(TEXT) + bytes(1_000_000)), "is over 1 MB"),
        ((404, {"Content-Length": "500"}, TEXT), "404. Check the address"),
        ((200, {"Content-Encoding": "gzip"}, TEXT), "could not be fetched"),
        ((200, {}, None), "took over 1 s"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_its_cause(page, message, site, read, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1_000_000)
    monkeypatch.setattr(limits, "FETCH_SECONDS", 1 if page[2] is None else 30)
    site.pages["/bad"] = page
    with pytest.raises(InputError, match=message):
        read(site.url("/bad"))


def test_credentials_in_a_url_are_refused_and_not_repeated(site, read):
    with pytest.raises(InputError, match="anonymously") as refusal:
        read(site.url(host="me:made-up-pass@docs.test"))
    with pytest.raises(InputError, match="not a valid URL") as mistyped:
        read("http://me:made-up-pass@docs.test:port/")
    assert "made-up-pass" not in f"{refusal.value} {mistyped.value}" and site.connections == []


def test_https_is_never_spoken_in_plain(site, read):
    with pytest.raises(InputError, match="could not be fetched"):
        read(site.url().replace("http:", "https:"))
    assert site.requests == []


def test_a_page_is_read_again_when_it_has_changed(site, read):
    site.pages["/page"] = 200, {"ETag": '"1"', "Content-Encoding": "gzip"}, gzip.compress(TEXT)
    assert read(site.url()) == read(site.url()) == TEXT.decode()
    assert site.requests[1][1]["If-None-Match"] == '"1"'
    site.pages["/page"] = 200, {"ETag": '"2"'}, b"Refunds are settled at once."
    assert read(site.url()) == "Refunds are settled at once."
