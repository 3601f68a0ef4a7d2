import os

import pytest


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    """Set-up names the variables that are set, so this machine's own must not count."""
    for name in [name for name in os.environ if name.startswith(("SSL_CERT_", "SSH_")) or name.endswith("_PROXY")]:
        monkeypatch.delenv(name)
