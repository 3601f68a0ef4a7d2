import os
import subprocess
import sys

import pytest
from hypothesis import settings
from support import Folder

import codemoor

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_REAL_ENVIRONMENT = dict(os.environ)
_FETCH = """
from huggingface_hub import constants
from codemoor.config import DEFAULT_MODEL
from codemoor.retrieval.models import download_model, find_model
find_model(DEFAULT_MODEL) or download_model(DEFAULT_MODEL)
print(constants.HF_HUB_CACHE)
"""


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees the user's files, and none has a model or a network unless it asks for `model`."""
    user = tmp_path / "user"
    user.mkdir()
    (user / ".gitconfig").write_text("[user]\nname = Test Author\nemail = author@example.com\n")
    for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": user,
        "USERPROFILE": user,
        "GIT_CONFIG_NOSYSTEM": "1",
        "CODEMOOR_HOME": tmp_path / "codemoor",
        "HF_HUB_CACHE": tmp_path / "models",
        "HF_HUB_OFFLINE": "1",
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture(scope="session")
def model_cache():
    fetched = subprocess.run([sys.executable, "-c", _FETCH], env=_REAL_ENVIRONMENT, capture_output=True, text=True)
    assert fetched.returncode == 0, f"The tests need the embedding model, and could not fetch it:\n{fetched.stderr}"
    return fetched.stdout.strip()


@pytest.fixture
def model(model_cache, scratch_home, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", model_cache)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(tmp_path):
    return Folder(tmp_path / "repo").init()


@pytest.fixture
def payments(repo):
    repo.git("remote", "add", "origin", "git@example.com:acme/payments.git")
    return repo.copy_fixture("payments").commit()


@pytest.fixture
def project(repo):
    with codemoor.open(repo.root) as opened:
        yield opened
