"""What HTTP requests have in common."""

import ssl
import urllib.request
from urllib.parse import urlsplit


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would hand the key to an address that the user never named."""

    def http_error_302(self, *_: object, **__: object) -> None:
        return None

    http_error_301 = http_error_303 = http_error_307 = http_error_308 = http_error_302


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")


def opener_for(url: str) -> urllib.request.OpenerDirector:
    """For requests that carry a key."""
    proxies = urllib.request.ProxyHandler({} if is_loopback(url) else None)
    context = tls_context() if urlsplit(url).scheme == "https" else None
    return urllib.request.build_opener(proxies, _NoRedirects, urllib.request.HTTPSHandler(context=context))


def tls_context() -> ssl.SSLContext:
    """The system's roots include a company's own. Python's own context has none on a plain macOS install."""
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
